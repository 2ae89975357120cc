"""A policy with a playbook is an ordinary version: it is edited, run, swept, served and promoted."""

import numpy as np
import pytest
from django.urls import reverse

from oo_admin.errors import InvalidInput
from policies.algorithms.catalog import REMOTE
from policies.remote.service import read_service
from policies.selectors import active_version, latest_version, version_named
from policies.services import set_active, with_rules
from simulations.engine.loop import Simulation
from simulations.promotion.markdown import as_text, decision_record
from simulations.promotion.services import promote
from simulations.runs.comparison.differences import cautions, differences
from simulations.runs.requests import freeze
from simulations.sweeps.forms import register_url
from tests.harness.findings import closed_night, findings_of
from tests.harness.pages import words
from tests.harness.policies import registered, rules_of
from tests.harness.policy_service import PolicyService
from tests.harness.runs import finished_run
from tests.harness.schedules import small_schedule
from tests.harness.serving import ServeCaller, candidate, reward_body, score_body
from tests.harness.sweeps import unfinished_sweep

pytestmark = pytest.mark.django_db

EVENINGS, WEEKENDS = "from 20:00, avoid overdue tasks", "on weekends, prefer priority 1–2"


def tuned(parent, *sentences):
    return with_rules(version_named(parent), rules_of(*sentences), None, "tuned")


def values_of(page):
    return {field.name: "" if field.value() is None else field.value() for field in page.context["form"]}


def test_rules_are_edited_as_a_new_version_whose_page_shows_the_difference(staff_client):
    registered(playbook=rules_of(EVENINGS, WEEKENDS))
    values = values_of(staff_client.get("/policies/mine/new-version/"))
    assert values["playbook"] == f"{EVENINGS}\n{WEEKENDS}"

    typed = {"playbook": f"{WEEKENDS}\r\nAvoid tips older than 9 days"}
    page = staff_client.post("/policies/mine/new-version/", values | typed, follow=True)

    assert f"Removed: {EVENINGS}" in words(page)
    assert "Added: avoid tasks at least 9 days old" in words(page)
    assert f": {WEEKENDS}" not in words(page)
    assert "Only the name" not in words(page)
    assert version_named("mine").spec.playbook == rules_of(EVENINGS, WEEKENDS)
    assert "2 rules" in words(staff_client.get("/policies/"))


def test_bad_lines_are_named_and_what_was_typed_stays_as_text(staff_client):
    typed = f"{EVENINGS}\navoid <b>x</b>\nfor the persona owl, prefer priority 1"
    page = staff_client.post("/policies/new/", {"name": "mine", "algorithm": "random", "playbook": typed})
    assert [error[:7] for error in page.context["form"].errors["playbook"]] == ["Line 2:", "Line 3:"]
    assert values_of(page)["playbook"] == typed
    assert "<b>x" not in page.text
    assert version_named("mine") is None


def test_other_rules_make_the_familys_next_version_unless_they_conflict():
    parent = version_named("egreedy-v1")
    with pytest.raises(InvalidInput, match="Rule 2: It contradicts"):
        with_rules(parent, rules_of(EVENINGS, "prefer overdue tasks"), None)
    version = with_rules(parent, rules_of(EVENINGS), None, description="Calmer.")
    assert (latest_version(parent), version.name, version.parent) == (version, "egreedy-v2", parent)
    assert version.spec.description == "Calmer."
    assert version.spec.with_rules([]).has_settings_of(parent.spec)


def test_a_run_follows_the_rules_and_logs_the_exact_propensity():
    tuned("random", EVENINGS)
    simulation = Simulation.of(freeze({"policies": ["random", "tuned"], "n_rounds": 1}), np.arange(500))
    simulation.advance()

    situation = simulation.world.scene(0).situation
    left = ~(situation.overdue & (situation.hour >= 20) & ~situation.overdue.all(axis=0))
    plain, ruled = (left[position, np.arange(500)] for position in simulation.events.position[:, 0])
    assert ruled.all()
    assert not plain.all()
    np.testing.assert_allclose(simulation.events.propensity[1, 0], 1 / left.sum(axis=0), rtol=1e-4)


@pytest.mark.django_db(transaction=True)
def test_a_service_is_sent_only_what_the_rules_leave_and_a_new_version_keeps_them(staff_client):
    rules = rules_of("prefer priority 1-2")
    with PolicyService() as service:
        base = {"algorithm": REMOTE, "feature_set": None, "parameters": {}}
        registered(**base, remote=read_service(service.url).store(), playbook=rules)
        finished_run(policies=["random", "mine"], n_users=6, n_rounds=4)
    offers = [call.body["candidates"] for call in service.calls if call.action == "score"]
    kinds = [{each["features"]["priority"] <= 2 for each in offer} for offer in offers]
    assert len(kinds) == 24
    assert {True} in kinds
    assert {True, False} not in kinds

    url = reverse("remote:new_version", args=["mine"])
    staff_client.post(url, values_of(staff_client.get(url)))
    assert version_named("mine-v2").spec.playbook == rules


@pytest.mark.parametrize("parent", ["random", "egreedy-v1", "linucb-v1"])
@pytest.mark.parametrize(
    ("context", "left"),
    [
        ({"hour_of_day": 20, "day_of_week": 0}, {"low"}),
        ({"hour_of_day": 20, "day_of_week": 1}, {"low", "high"}),
        ({"hour_of_day": 20}, {"low", "high"}),
        ({"hour_of_day": 19}, {"low", "high", "late"}),
    ],
)
def test_serving_follows_the_rules_and_skips_those_about_an_unknown_day(parent, context, left):
    tuned(parent, EVENINGS, "on Mondays, prefer priority 1")
    tasks = [candidate("late", is_overdue=True), candidate("high"), candidate("low", priority=1)]
    if parent == "linucb-v1":
        # It does not tie on these, and left to itself picks the overdue one.
        left = {next(name for name in ("late", "high", "low") if name in left)}
    serve = ServeCaller("analyst")
    scored = serve.post("/policies/tuned/score", score_body(context=context, candidates=tasks))
    assert scored["tip_id"] in left
    assert scored["propensity"] == pytest.approx(1 / len(left))
    assert serve.post("/policies/tuned/reward", reward_body(tip_id=scored["tip_id"]))["ok"]


def test_a_sweep_keeps_the_rules_and_so_does_registering_its_setting(staff_client):
    rules = tuned("egreedy-v1", EVENINGS).spec.playbook
    config = unfinished_sweep(policy="tuned").config
    assert {policy.playbook for policy in config.run.policies} == {rules}
    assert values_of(staff_client.get(register_url(config, 0)))["playbook"] == EVENINGS


def test_the_run_its_comparison_and_the_decision_record_state_the_rules(staff_client, admin_user):
    tuned("egreedy-v1", EVENINGS)
    run = finished_run(policies=["egreedy-v1", "tuned"])
    assert EVENINGS in words(staff_client.get(run.get_absolute_url()))

    groups = {group.title: group.rows for group in differences([freeze({}), run.config])}
    assert [(row.label, row.values) for row in groups["Playbooks"]] == [("tuned", [None, f"“{EVENINGS}”"])]
    (caution,) = cautions([run.config, freeze({"policies": ["tuned", "random"]})])
    assert caution.startswith("The baselines differ")

    promotion = promote(run, "tuned", admin_user, replacing="egreedy-v1", reason="To try it.")
    assert as_text(EVENINGS) in decision_record(promotion)


def test_a_night_says_which_rules_came_and_went_with_the_active_policy():
    schedule = small_schedule()
    first = tuned("egreedy-v1", EVENINGS)
    set_active(first, active_version())
    closed_night(schedule, 0)
    set_active(with_rules(first, rules_of(WEEKENDS), None), first)
    (change,) = findings_of(closed_night(schedule, 1)).changes
    assert change.text.endswith(f"to tuned-v2. Its playbook adds “{WEEKENDS}” and drops “{EVENINGS}”.")
