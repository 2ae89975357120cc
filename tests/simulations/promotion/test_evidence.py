"""All that is known about a pair of policies is shown, and what is contrary demands a reason."""

import pytest
from django.urls import reverse
from django.utils import timezone

from oo_admin.errors import InvalidInput
from oo_admin.jobs.execution import execute_here
from policies.algorithms.catalog import BUILT_IN
from policies.models import PolicyVersion
from policies.selectors import active_version
from policies.services import register
from policies.serving.models import UserState
from simulations.logs.evaluation.records import Target
from simulations.logs.records import FromServing
from simulations.logs.services import start_evaluation
from simulations.nightly.measurements import measure
from simulations.nightly.models import Night, Schedule
from simulations.nightly.plan import plan_night
from simulations.promotion import proposals
from simulations.promotion.proposals import propose
from simulations.promotion.services import promote
from simulations.runs.deletion import delete_run
from simulations.runs.models import Run
from simulations.runs.selectors import result_of, tally_of
from simulations.runs.services import start_run
from tests.harness.api import Caller, refusal
from tests.harness.pages import words
from tests.harness.runs import finished_run
from tests.harness.stored_logs import imported_tips, worked
from tests.harness.sweeps import confirmed_sweep

pytestmark = pytest.mark.django_db

PAIR = ["egreedy-v1", "linucb-v2"]


def page_of(run, policy):
    return reverse("promotion:promote", args=[run.pk], query={"policy": policy})


@pytest.fixture
def long_run():
    return finished_run(policies=PAIR, n_users=200, n_rounds=500)


def short_run(policies=PAIR, **fields):
    return finished_run(policies=policies, n_users=1000, n_rounds=20, **fields)


def test_a_short_run_that_disagrees_demands_a_reason_and_is_kept(staff_client, admin_user, long_run):
    unseen = propose(long_run, "linucb-v2")
    assert unseen.evidence.shortfalls == ()
    short, api = short_run(name="Short | one"), Caller("maintainer")
    body = {"policy": "linucb-v2", "run_id": str(long_run.pk)}
    form = {"replacing": "egreedy-v1"}

    assert "speaks against linucb-v2" in refusal(api("POST", "/promotions", body), 422)["fields"]["reason"]
    page = staff_client.post(page_of(long_run, "linucb-v2"), form)
    assert "reason" in page.context["form"].errors
    assert "Simulated: 1,000 new users, over their first 20 tips" in words(page)
    stale = staff_client.post(
        page_of(long_run, "linucb-v2"), form | {"reason": "Sure.", "seen": unseen.digest}
    )
    assert "Look again" in words(stale)
    assert active_version().name == "egreedy-v1"

    record = api("POST", "/promotions", body | {"reason": "Our users stay."}).json()
    delete_run(short, admin_user)
    assert api.get(f"/promotions/{record['id']}") == record
    assert "Short | one" in words(staff_client.get(record["url"]))
    markdown = staff_client.get(reverse("promotion:download", args=[record["id"]])).text
    assert "Short \\| one" in markdown
    assert "| worse (contrary) |" in markdown


def test_the_pair_is_matched_by_settings_in_any_order_and_no_contrary_run_is_cut_off(monkeypatch):
    register(BUILT_IN["linucb-v2"].model_copy(update={"name": "alias"}), None)
    reverse_run = short_run(["alias", "egreedy-v1@copy"], name="reversed")
    finished_run(policies=["random", *PAIR], n_users=3000, n_rounds=20, name="third")
    confirmed_sweep({"alpha": "0.1 0.2"}, policy="linucb-v2", baseline="egreedy-v1")
    for name in ("older", "newer"):
        finished_run(policies=PAIR, n_users=1, name=name)
    monkeypatch.setattr(proposals, "MOST_SHOWN", 1)

    evidence = propose(None, "linucb-v2").evidence
    found = [(each.name, each.contrary) for each in evidence.others]
    assert (found, evidence.left_out) == ([("third", True), ("reversed", True), ("newer", False)], 1)
    (stored,), shown = result_of(reverse_run).verdict.comparisons, evidence.others[1]
    assert (shown.difference, shown.interval) == (
        -stored.difference,
        (-stored.interval[1], -stored.interval[0]),
    )


def test_a_night_counts_once_with_its_run_or_without(admin_user):
    schedule = Schedule.objects.create(name="Nightly", challengers=["linucb-v2"], n_users=1000, n_rounds=20)
    slot = timezone.now()
    run, canary = (start_run(config, here=True) for config in plan_night(schedule, slot))
    execute_here(run.job)
    execute_here(canary.job)
    findings = measure(run.config, tally_of(run), result_of(run).verdict, None).model_dump(mode="json")
    Night.objects.create(schedule=schedule, slot=slot, run=run, canary=canary, findings=findings)

    (before,) = propose(None, "linucb-v2").evidence.others
    delete_run(run, admin_user)
    (after,) = propose(None, "linucb-v2").evidence.others
    assert (before.kind, before.contrary) == ("night", True)
    assert (after.path, after.interval, after.contrary) == (before.path, before.interval, True)


def test_served_users_are_warned_about_until_the_switch_run_is_done(staff_client):
    run, warning = (
        finished_run(policies=PAIR, scenario="drift"),
        "None of the evidence is about existing users",
    )
    assert warning not in words(staff_client.get(page_of(run, "linucb-v2")))
    UserState.objects.create(policy=active_version(), user_id="someone")
    assert warning in words(staff_client.get(page_of(run, "linucb-v2")))

    for _ in range(2):
        staff_client.post(
            reverse("promotion:switch_run"), {"policy": "linucb-v2", "run": run.pk, "once": "a"}
        )
    config = Run.objects.exclude(pk=run.pk).get().config
    assert (config.policy_names, config.history_rounds, config.scenario.name) == (PAIR, 100, "drift")
    execute_here(start_run(config.model_copy(update={"n_users": 20}), here=True).job)
    page = words(staff_client.get(page_of(run, "linucb-v2")))
    assert warning not in page
    assert "existing users with 100 tips of history" in page


@pytest.mark.parametrize("baseline", ["egreedy-v1", "linucb-v1"])
def test_a_sweeps_setting_is_registered_once_and_only_if_it_is_promoted(staff_client, admin_user, baseline):
    run = confirmed_sweep(
        {"alpha": "0.1 50"}, policy="linucb-v1", baseline=baseline, n_users=100
    ).confirmation
    subject, before = "linucb-v1@alpha-0.1", PolicyVersion.objects.count()
    assert page_of(run, subject) in staff_client.get(run.get_absolute_url()).text
    assert "Register and promote" in words(staff_client.get(page_of(run, subject)))
    for field, value in {"fallback": "random", "register_as": "random"}.items():
        with pytest.raises(InvalidInput, match=field):
            promote(run, subject, admin_user, reason="Try.", **{field: value})
    assert PolicyVersion.objects.count() == before

    api, body = Caller("maintainer"), {"policy": subject, "run_id": str(run.pk), "reason": "Try."}
    for _ in range(2):
        assert api("POST", "/promotions", body).json()["policy"] == "linucb-v1-alpha-0.1"
        assert (active_version().spec.parameters["alpha"], active_version().family) == (0.1, "linucb-v1")
        api("POST", "/promotions/rollback", {})
    assert PolicyVersion.objects.count() == before + 1


def test_a_confirmed_sweep_offers_promotion_or_says_who_can(staff_client):
    sweep = confirmed_sweep({"alpha": "0.1 50"}, policy="linucb-v1", baseline="random", n_users=100)
    assert (
        page_of(sweep.confirmation, "linucb-v1@alpha-0.1") in staff_client.get(sweep.get_absolute_url()).text
    )
    staff_client.force_login(Caller("analyst").user)
    assert "Only a maintainer can" in words(staff_client.get(sweep.get_absolute_url()))


@pytest.mark.parametrize(
    ("target", "logger", "counts"),
    [
        ("random", None, True),
        ("random", "egreedy-v1", True),
        ("random", "linucb-v1", False),
        ("priority-first", None, False),
    ],
)
def test_a_log_evaluation_counts_unless_it_is_of_another_pair(target, logger, counts):
    log = imported_tips()
    evaluation = worked(start_evaluation(log.pk, Target(kind="policy", policy=BUILT_IN[target]), None))
    if logger:
        log.source, log.stored_origin = "serving", FromServing(policy=logger).model_dump(mode="json")
        log.save()

    found = propose(None, "random").evidence.others
    assert [each.interval for each in found] == [evaluation.result.difference.interval] * counts
    assert any("does not name" in " ".join(each.caveats) for each in found) == (counts and not logger)
