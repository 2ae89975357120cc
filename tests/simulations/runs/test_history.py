"""`history_rounds` from the request to the result, and the audience that every verdict states."""

import json

import pytest
from django.core.management import call_command
from django.urls import reverse

from oo_admin.errors import InvalidInput
from oo_admin.jobs.execution import execute_here
from simulations.runs import pilot, work, world_forms
from simulations.runs.comparison.differences import cautions
from simulations.runs.forms import prefill
from simulations.runs.ml_url import send_to_service
from simulations.runs.models import Run
from simulations.runs.requests import freeze, repeat
from simulations.runs.selectors import events_of_shard, result_of
from simulations.runs.services import start_run
from simulations.runs.sizing import size_up
from tests.harness.api import Caller
from tests.harness.engine import assert_same_arrays, played
from tests.harness.pages import words
from tests.harness.policy_service import PolicyService
from tests.harness.runs import finished_run

pytestmark = pytest.mark.django_db

EXISTING = "existing users with 7 tips of history, over their next 3 tips"


def test_the_command_reports_only_what_follows_however_often_it_pauses(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(work, "TURN_SECONDS", 0)
    call_command("simulate", "--history-rounds=7", "--n-rounds=3", f"--out={tmp_path / 'result.json'}")
    file, run = json.loads((tmp_path / "result.json").read_text()), Run.objects.get()

    assert EXISTING in capsys.readouterr().out
    assert (file["verdict"]["audience"], file["verdict"]["caveats"]) == (EXISTING, [])
    assert file["summary"]["linucb-v1"]["n_pulls"] == 5 * 3
    assert {event["round"] for event in file["events"]} == {0, 1, 2}
    assert_same_arrays(events_of_shard(run, 0).arrays(), played(run.config).events.arrays())
    again = Caller("analyst")("POST", "/runs", file["config"]).json()
    assert (again["config"]["history_rounds"], again["audience"]) == (7, EXISTING)


def test_a_run_stored_without_the_field_is_about_new_users(staff_client):
    run = finished_run(n_rounds=3)
    del run.frozen_config["history_rounds"]
    run.save()
    about = "This is about new users, over their first 3 tips."

    assert Caller("viewer").get(f"/runs/{run.pk}")["sentence"] == result_of(run).verdict.sentence
    for url in (run.get_absolute_url(), "/", reverse("runs:what_if", args=[run.pk])):
        assert words(staff_client.get(url)).count(about) == 1


def test_the_form_suggests_a_history_and_running_again_keeps_it(staff_client, monkeypatch):
    assert "data-tips" not in staff_client.get(reverse("runs:new")).text
    monkeypatch.setattr(world_forms, "typical_tips", lambda: 37)
    for name in ("runs:new", "sweeps:new", "nightly:new"):
        assert 'data-tips="37"' in staff_client.get(reverse(name)).text

    config = freeze({"history_rounds": 7, "n_rounds": 3})
    staff_client.post(
        reverse("runs:new"),
        prefill(Run(frozen_config=config.model_dump()))[0],
        "application/x-www-form-urlencoded",
    )
    assert Run.objects.get().config == config
    assert repeat(config, seed=1, n_users=9).history_rounds == 7
    assert "The histories differ" in cautions([config, freeze({"n_rounds": 3})])[0]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"history_rounds": -1}, "history_rounds"),
        ({"history_rounds": 10_001}, "history_rounds"),
        ({"history_rounds": 1, "judge": "file"}, "history_rounds"),
        ({"history_rounds": 10_000, "n_rounds": 1, "n_users": 25_000}, "n_users"),
    ],
)
def test_a_history_that_cannot_be_played_is_refused(fields, cause):
    with pytest.raises(InvalidInput) as refusal:
        freeze(fields)
    assert list(refusal.value.problems) == [cause]


def test_sizing_takes_no_run_with_another_history_and_a_hurried_pilot_says_how_far_it_got(monkeypatch):
    finished_run(n_users=400, n_rounds=2)
    config = freeze({"n_users": 400, "n_rounds": 2, "history_rounds": 9})
    assert size_up(config).earlier is None

    monkeypatch.setattr(pilot, "_MOST_SECONDS", 0)
    hurried = pilot.run_pilot(config)
    assert (hurried.history_rounds, hurried.n_rounds) == (1, 1)
    assert hurried.deviations["egreedy-v1"] > 0


@pytest.mark.parametrize(
    ("policies", "rewards_sent", "n_caveats"),
    [(["linucb-v1", "linucb-v2"], 10, 0), (["random", "linucb-v1"], 3, 1)],
)
def test_a_service_learns_from_the_history_only_as_the_baseline(policies, rewards_sent, n_caveats):
    with PolicyService() as service:
        config = freeze({"policies": policies, "history_rounds": 7, "n_rounds": 3})
        run = start_run(send_to_service(config, service.url), here=True)
        execute_here(run.job)

    assert [len(rewards) for rewards in service.rewards.values()] == [rewards_sent] * 5
    caveats = result_of(run).verdict.caveats
    assert ["linucb-v1 started without the users’ history" in each for each in caveats] == [True] * n_caveats
