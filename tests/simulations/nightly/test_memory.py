"""Nights whose users remember."""

import numpy as np
import pytest

from oo_admin.alerts.models import Alert
from policies.algorithms.catalog import PolicySpec
from simulations.nightly.changes import canary_change
from simulations.nightly.findings import CanaryTrace, Departures, Staying
from simulations.nightly.plan import challengers_of
from simulations.records.result import Difference, Measured
from simulations.runs.selectors import result_of
from tests.harness.findings import closed_night, findings_of
from tests.harness.memory import ALWAYS, NAGGER, NEVER, world_of
from tests.harness.nagging import nagger_against_tactful, spec_from
from tests.harness.pages import words
from tests.harness.schedules import small_schedule
from tests.simulations.nightly.test_regressions import days, judged, night

pytestmark = pytest.mark.django_db


def test_a_challenger_that_loses_users_has_no_streak(staff_client):
    scenario = nagger_against_tactful()
    schedule = small_schedule(
        scenario=scenario, challengers=["nagger"], n_users=200, n_rounds=20, nights_to_recommend=1
    )
    findings = findings_of(closed_night(schedule, 0))
    reading = findings.reading("nagger")
    assert (reading.outcome, reading.streak, findings.recommended) == ("better", 0, ())
    assert sum(each.stay[0] for each in reading.departures.values()) < 0
    assert not Alert.objects.exists()
    page = words(staff_client.get(schedule.get_absolute_url()))
    assert "nagger Loses users" in page
    assert "Lost users on 1 night" in page


@pytest.mark.parametrize("history_rounds", [0, 12])
def test_driving_unhappy_users_away_is_a_regression_and_no_rise(monkeypatch, staff_client, history_rounds):
    unhappy = {"done": NEVER, "snooze": NEVER, "quit": {"bias": -14, "times_shown": 20}}
    world = world_of({"done": ALWAYS}, unhappy, backlog={"arrivals_per_day": 6})
    schedule = small_schedule(
        scenario=nagger_against_tactful(world),
        challengers=["tactful"],
        n_users=150,
        n_rounds=12,
        history_rounds=history_rounds,
    )
    before = closed_night(schedule, 0)
    with monkeypatch.context() as patch:
        nagger = spec_from(NAGGER).build()
        build = PolicySpec.build
        patch.setattr(PolicySpec, "build", lambda spec: nagger if spec.name == "tactful" else build(spec))
        broken = closed_night(schedule, 1)

    usual, now = (result_of(each.run).policies[0].mean_reward for each in (before, broken))
    assert now > usual
    findings = findings_of(broken)
    assert findings.headline.startswith("Regression: tactful keeps")
    assert "The code behind tactful changed" in Alert.objects.get(kind="regression").body
    assert "Regression" in words(staff_client.get(broken.get_absolute_url())).partition("Still there")[2]
    if not history_rounds:
        # Each user always earns the same, so the mean over all of them cannot depend on who left.
        happy, other = result_of(broken.run).policies[0].personas
        assert findings.readings[0].mean == pytest.approx(
            (happy.users * happy.mean_reward + other.users * other.mean_reward) / 150, abs=0.01
        )
    assert findings_of(closed_night(schedule, 2)).recovered == ("tactful",)


def keeping(share, mean=0.5):
    return night(mean, staying=Staying(users=500, share=share))


def test_reward_won_by_losing_users_is_no_recovery_and_never_the_usual_level():
    nights = judged([keeping(1), keeping(1, 0.3), keeping(0, 0.9), keeping(0, 0.9), keeping(1)])
    assert (days(nights, "regressed"), days(nights, "recovered")) == ([1, 2], [4])
    assert nights[-1].readings[0].usual == 0.5


@pytest.mark.study
@pytest.mark.parametrize("share", [0.5, 0.9, 0.995])
def test_a_steady_retention_raises_almost_no_regression(share):
    shares = np.random.default_rng(0).binomial(500, share, (100, 20)) / 500
    assert sum(len(days(judged(map(keeping, each)), "regressed")) for each in shares) <= 4


def test_a_loss_too_small_for_one_night_ends_the_streak_over_several():
    departures = {"Most": Departures(users=400, kept=9, lost=5), "Few": Departures(users=100, kept=1, lost=5)}
    nights = judged([night(outcome="better", departures=departures)] * 6)
    streaks = [each.readings[0].streak for each in nights]
    assert (streaks[:2], streaks[-1]) == ([1, 2], 0)
    assert nights[-1].readings[0].pooled_retention.persona == "Few"


@pytest.mark.parametrize(("most_leave", "last_streak"), [(True, 0), (False, 6)])
def test_users_who_leave_a_little_sooner_end_the_streak_where_most_leave(most_leave, last_streak):
    # Half a round sooner, with a standard error of 0.4.
    departures = {"All": Departures(users=400, kept=0, lost=0, stay=(-200, 25_600))}
    stay = Measured(mean=-0.5, interval=(-1.3, 0.3)) if most_leave else None
    retention = Difference(mean=0, interval=(-0.01, 0.01), stay=stay)
    nights = judged([night(outcome="better", departures=departures, retention=retention)] * 6)
    streaks = [each.readings[0].streak for each in nights]
    assert (streaks[:2], streaks[-1]) == ([1, 2], last_streak)


def test_a_service_that_earns_more_and_keeps_fewer_on_the_fixed_seed_has_not_risen():
    def reading(reward, stayed):
        trace = CanaryTrace(users=40, rewards=(reward,) * 40, stayed=(1, stayed) * 20)
        return night(is_remote=True, canary=trace).readings[0]

    change, _ = canary_change(reading(0.5, 0), [reading(0.25, 1)], 1)
    assert "+0.250 reward per tip and −50.0 points of retention" in change.text
    assert not change.rose


def test_a_night_whose_users_all_leave_in_the_history_fails_with_that_cause():
    scenario = nagger_against_tactful(world_of({"quit": ALWAYS}))
    failed = closed_night(small_schedule(scenario=scenario, history_rounds=2), 0)
    assert (failed.status, findings_of(failed).fault) == ("failed", "schedule")
    assert "Use a shorter history" in failed.cause


def test_every_local_policy_takes_in_the_one_that_avoids_repeats_only_where_users_remember():
    found = [challengers_of(small_schedule(challengers=[], scenario=name)) for name in ("default", "backlog")]
    assert set(found[1]) - set(found[0]) == {"linucb-no-repeats"}


def test_a_scenario_without_memory_keeps_the_digest_that_earlier_nights_have():
    findings = findings_of(closed_night(small_schedule(), 0))
    assert findings.setup.scenario == "8883f27e5ffe6a6e"
