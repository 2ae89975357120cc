"""Cycles whose users remember, and policies that read memory."""

import pytest

from oo_admin.errors import InvalidInput
from policies.algorithms.arrays import pack_arrays
from policies.algorithms.catalog import MODEL
from simulations.records.arrays import unpack_arrays
from simulations.records.result import Difference
from simulations.tuning.by_model.briefing import briefing
from simulations.tuning.cycle import steps
from simulations.tuning.cycle.contrasts import contrast
from simulations.tuning.cycle.gate import comparison_of
from simulations.tuning.cycle.rollouts import Rollouts
from simulations.tuning.requests import freeze
from simulations.tuning.services import adopt
from tests.harness.api import Caller
from tests.harness.memory import ALWAYS, NEVER, nagging_world, world_of
from tests.harness.pages import words
from tests.harness.policies import registered
from tests.harness.tunings import finished_tuning
from tests.simulations.tuning.cycle.setups import adding, config_of, tuned
from tests.simulations.tuning.cycle.test_rollouts import rolled

NO_REPEATS, NAG = "prefer tasks where times_shown is under 1", "prefer tasks where times_shown is at least 1"
SMALL = {"n_samples": 4, "n_rounds": 12}
WEARY = world_of(
    {"done": {"bias": 0.5, "times_shown": -15}, "quit": {"bias": -5, "times_shown": 3}},
    backlog={"arrivals_per_day": 3, "cap": 8},
)


@pytest.mark.django_db
def test_the_search_finds_that_repeats_do_not_pay_and_says_what_its_forecast_assumes(staff_client):
    tuning = finished_tuning(scenario=WEARY.model_dump(mode="json"), n_users=200, edit_budget=1, **SMALL)
    assert tuning.outcome.after == (NO_REPEATS,)
    page = words(staff_client.get(tuning.get_absolute_url()))
    assert "assumes that a pick has no later effect" in page
    assert "The user had left" in page
    gain = Caller("viewer").get(f"/tunings/{tuning.pk}/result")["gain"]
    assert gain["retention"]["difference"] == tuning.outcome.gain.retention.mean
    spec = adopt(tuning, None).spec
    assert (spec.remembered, spec.features) == (["times_shown"], {})


@pytest.mark.parametrize(("rehearse", "by"), [(True, "rehearsal"), (False, "gate")])
def test_a_rule_that_earns_more_and_loses_users_is_rejected(rehearse, by):
    config = config_of(scenario=nagging_world(), n_users=400, rehearse=rehearse, n_samples=2)
    outcome = tuned(config, adding(NAG))
    assert (outcome.accepted, outcome.rejected_edits[0].by) == (False, by)
    assert "more users in every 100" in outcome.sentence
    assert "for +" in outcome.sentence


def test_the_rehearsal_drops_the_rule_that_loses_users_and_keeps_the_other():
    persona = {"done": {"bias": -3, "priority": 9, "times_shown": 20}, "snooze": NEVER}
    world = world_of(persona | {"quit": {"bias": -7, "times_shown": 12}}, backlog={"arrivals_per_day": 3})
    harmless = "prefer priority 3–4"
    config = config_of(scenario=world, n_users=400, **SMALL)
    outcome = tuned(config, adding(NAG, harmless))
    assert outcome.after == (harmless,)


def test_a_loss_of_users_that_only_the_third_set_shows_still_stops_the_proposal(monkeypatch):
    loss = Difference(mean=-0.1, interval=(-0.15, -0.05))
    changes = iter([{}, {"retention": loss}])
    monkeypatch.setattr(
        steps, "comparison_of", lambda *of: comparison_of(*of).model_copy(update=next(changes))
    )
    outcome = tuned(config_of(scenario=WEARY, rehearse=False, **SMALL), adding(NO_REPEATS))
    assert (outcome.ending, outcome.edits, outcome.validation.retention) == ("failed the gate", (), loss)


def test_each_attempt_is_shown_with_the_memory_that_it_had():
    world = world_of({"done": {"bias": 1, "times_shown": -3}, "quit": {"bias": -3}}, backlog={"cap": 3})
    config = config_of(scenario=world, n_users=20, **SMALL)
    _, evidence = contrast(config, rolled(config), ())
    attempts = [attempt for each in evidence.contrasts for attempt in (each.best, each.worst)]
    for attempt in attempts:
        shown, fatigue = [], 0
        for pick in filter(None, attempt.picks):
            assert pick.tip.features["times_shown"] == min(shown.count(pick.tip.id), 5)
            assert pick.features["fatigue"] == pytest.approx(fatigue)
            shown.append(pick.tip.id)
            fatigue = 0.9 * fatigue + 0.1 * (pick.action == "dismiss")
    assert "the user had left" in briefing(evidence)
    assert "no task was waiting" in briefing(evidence)


def test_an_attempt_that_drives_an_unhappy_user_away_is_not_the_better_one():
    config = config_of(scenario=world_of({"done": NEVER, "snooze": ALWAYS, "quit": {"bias": -2}}), n_users=20)
    training, evidence = contrast(config, rolled(config), ())
    assert training.failures == 0
    assert evidence.contrasts
    assert all(each.best.rounds_gone < each.worst.rounds_gone for each in evidence.contrasts)


def test_a_policy_that_reads_memory_is_tuned_where_users_remember_nothing():
    config = config_of(rules=["when fatigue is at least 0.2, prefer overdue tasks"], **SMALL)
    outcome = tuned(config)
    assert outcome.training.failures == 0
    assert any(pick.features["fatigue"] for pick in outcome.contrasts[0].worst.picks)


def test_rollouts_that_were_stored_before_users_could_leave_still_open():
    rollouts = rolled(config_of(n_users=5, n_samples=2))
    arrays = unpack_arrays(rollouts.to_bytes())
    arrays["hour"] = arrays.pop("gone")
    assert Rollouts.from_bytes(pack_arrays(arrays)).to_bytes() == rollouts.to_bytes()


@pytest.mark.django_db
def test_a_language_model_is_refused_where_users_remember():
    registered("planner", algorithm=MODEL, feature_set=None, parameters={})
    with pytest.raises(InvalidInput, match="plans a whole episode ahead") as refused:
        freeze("planner", {"scenario": "backlog", "proposer": "command"}, proposer_command="true")
    assert list(refused.value.problems) == ["scenario"]


@pytest.mark.parametrize(
    "preferences", [{"done": NEVER, "snooze": NEVER}, {"done": NEVER, "snooze": NEVER, "quit": ALWAYS}]
)
def test_where_every_attempt_earns_the_same_nothing_is_proposed(preferences):
    config = config_of("egreedy-v1", scenario=world_of(preferences), n_users=4, n_samples=2, n_rounds=3)
    assert tuned(config).ending == "no spread"
