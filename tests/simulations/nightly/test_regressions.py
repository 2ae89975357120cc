import numpy as np
import pytest
from scipy import stats

from simulations.engine.tally import tally
from simulations.nightly.findings import CanaryTrace, Findings, PersonaReading, Reading, Setup
from simulations.nightly.measurements import measure
from simulations.nightly.models import Schedule
from simulations.nightly.plan import plan_night
from simulations.nightly.regressions import judge
from simulations.stats.estimate import Estimate
from simulations.stats.regression import assess_fall, p_below
from simulations.stats.verdict import reach_verdict
from tests.harness.engine import played
from tests.harness.findings import slot_of

SETUP = Setup(baseline="a", scenario="s", n_users=500, n_rounds=9, tasks_per_round=8, engine_version=1)


def night(mean=0.5, setup=None, **fields):
    reading = Reading(
        **{"name": "a", "settings": "x", "users": 500, "mean": mean, "standard_error": 0.01} | fields
    )
    return Findings(headline="", setup=SETUP.model_copy(update=setup), readings=(reading,))


def judged(nights):
    earlier = []
    for each in nights:
        earlier.insert(0, judge(each, earlier, 5))
    return earlier[::-1]


def days(nights, field):
    return [day for day, each in enumerate(nights) if getattr(each, field)]


def test_the_test_is_welchs():
    expected = stats.ttest_ind_from_stats(0.4, 0.05 * 4, 16, 0.5, 0.01 * 10, 100, False, "less").pvalue
    assert p_below(Estimate(16, 0.4, 0.05), Estimate(100, 0.5, 0.01)) == pytest.approx(expected)


def test_the_visible_fall_is_caught_four_times_in_five():
    rng = np.random.default_rng(0)
    fall = assess_fall(Estimate(500, 0.5, 0.01), [(Estimate(500, 0.5, 0.01), False)] * 7, 6).detectable

    def is_caught():
        tonight, *earlier = (Estimate(500, mean, 0.01) for mean in rng.normal([0.5 - fall] + [0.5] * 7, 0.01))
        return assess_fall(tonight, [(each, False) for each in earlier], 6).in_regression

    assert np.mean([is_caught() for _ in range(1500)]) == pytest.approx(0.8, abs=0.035)
    assert judged([night(), night()])[-1].readings[0].detectable > fall


def test_a_lasting_fall_never_becomes_the_usual_level():
    nights = judged([night(0.9)] + [night(0.9, settings="y")] * 9 + [night(0.8, settings="y")] * 30)
    assert (days(nights, "regressed"), days(nights, "recovered")) == ([10], [])
    assert (nights[-1].readings[0].usual, nights[-1].readings[0].nights_compared) == (pytest.approx(0.9), 7)


def test_neither_half_a_return_nor_a_tiny_night_is_a_recovery():
    nights = judged([night(), night(0.44), night(0.47), night(0.5, standard_error=0.2, users=3), night()])
    assert (days(nights, "regressed"), days(nights, "recovered")) == ([1], [4])


@pytest.mark.parametrize(
    ("kind", "changed"),
    [
        ("settings", night(0.1, settings="y")),
        ("scenario", night(0.1, {"scenario": "t"})),
        ("engine", night(0.1, {"engine_version": 2})),
        ("size", night(0.1, {"n_rounds": 3})),
        ("baseline", night(0.5, {"baseline": "b"})),
    ],
)
def test_a_known_change_is_marked_and_is_no_regression(kind, changed):
    last = judged([night(), changed])[-1]
    assert ([change.kind for change in last.changes], last.regressed) == ([kind], ())


def test_a_service_is_blamed_for_slow_drift_and_not_for_its_own_randomness():
    def served(shifts):
        noise = np.random.default_rng(0).normal(0, 0.1, (len(shifts), 200))
        traces = (CanaryTrace(users=200, rewards=tuple(row)) for row in noise + np.c_[shifts])
        return judged([night(is_remote=True, canary=trace) for trace in traces])

    assert days(served([0] * 20), "changes") == []
    first = days(drifting := served(-0.003 * np.arange(20)), "changes")[0]
    assert "remote service behind a" in drifting[first].headline
    assert drifting[first - 1].readings[0].canary == drifting[0].readings[0].canary
    assert drifting[first].readings[0].canary != drifting[0].readings[0].canary


@pytest.mark.parametrize(
    ("shifts", "is_blamed"),
    [((0, 0, -0.1), True), ((0, -0.1, -0.1), True), ((0, 0, 0.1), False), ((0, -0.1, 0, 0), False)],
)
def test_a_service_is_blamed_for_a_fall_only_if_its_canary_last_went_down(shifts, is_blamed):
    rewards = np.random.default_rng(0).normal(0, 0.1, 200)
    jitter = np.resize([0.01, -0.01], 200)
    traces = [
        CanaryTrace(users=200, rewards=tuple(rewards + by + day * jitter)) for day, by in enumerate(shifts)
    ]
    means = [0.5] * (len(shifts) - 1) + [0.4]
    last = judged(
        [night(mean, is_remote=True, canary=each) for mean, each in zip(means, traces, strict=True)]
    )[-1]
    assert last.regressed == ("a",)
    assert ("now behaves differently" in last.readings[0].cause) == is_blamed


@pytest.mark.parametrize(("effect", "streaks"), [(-0.012, [1, 2, 3, 0, 0, 0]), (0.001, [1, 2, 3, 4, 5, 6])])
def test_a_harm_too_small_for_one_night_ends_the_streak_once_the_nights_together_show_it(effect, streaks):
    personas = {
        name: PersonaReading(users=100, mean=mean, standard_error=0.01)
        for name, mean in (("Most", 0.05), ("Few", effect))
    }
    nights = judged([night(outcome="better", personas=personas)] * 6)
    assert [each.readings[0].streak for each in nights] == streaks
    assert nights[-1].readings[0].weakest.persona == "Few"


@pytest.mark.study
@pytest.mark.django_db
def test_quiet_nights_raise_almost_no_regression_and_a_real_fall_is_caught():
    schedule = Schedule(pk=1, challengers=["egreedy-v1"], n_users=500, n_rounds=40)

    def measured(day, epsilon):
        config, _ = plan_night(schedule, slot_of(day))
        baseline, control = config.policies
        # The settings on record stay the same, as when the code behind a policy breaks.
        actual = baseline.model_copy(update={"parameters": {**baseline.parameters, "epsilon": epsilon}})
        sums, _ = tally(played(config.model_copy(update={"policies": (actual, control)})))
        return measure(config, sums, reach_verdict(config, sums), None)

    epsilons = [0.1] * 200 + [0.7] * 10 + [0.1] * 3
    nights = judged([measured(day, epsilon) for day, epsilon in enumerate(epsilons)])
    false_alarms = days(nights[:200], "regressed")
    print(f"False alarms: {false_alarms}. {nights[200].headline} Recovered: {days(nights, 'recovered')}")
    assert len(false_alarms) <= 2
    assert days(nights[200:], "regressed") == [0]
    assert all(each.in_regression for each in nights[200:210])
    assert not nights[-1].in_regression
