import numpy as np
import pytest
from scipy import stats

from oo_admin.errors import InvalidInput
from simulations.experiments.core.allocation import thompson_shares
from simulations.experiments.core.assignment import assign
from simulations.experiments.core.cells import cell_results
from simulations.experiments.core.plan import Plan
from simulations.experiments.core.settings import GraduationRule
from simulations.experiments.core.state import ExperimentState
from simulations.experiments.core.step import step
from simulations.experiments.model.calibration import Calibration
from tests.simulations.experiments.core.scripted import (
    b_above,
    believing,
    changed,
    lifting,
    run,
    start,
    visit,
    without_luck,
)

pytestmark = pytest.mark.usefixtures("few_refits")

HALF = b_above(0.5)
NOTHING = believing(lambda x: (0, 0))


@pytest.fixture(scope="module")
def state():
    return run(HALF, HALF, generator=without_luck)


def test_a_treatment_graduates_in_its_segment_in_the_second_round(state):
    first, second = state.history
    assert (first.candidates, first.confidence, second.confidence) == ((), "medium", "high")
    (candidate,) = second.candidates
    assert (candidate.treatment, candidate.rule, candidate.share) == ("b", "x is above 0.5", 0.5)
    assert candidate.lift.low < 0.2 < candidate.lift.high
    assert "sustained_rounds" in first.waiting[0][1].not_yet.blocked_by
    assert "More visitors would help" in first.summary
    assert second.summary.startswith(
        "After 2 rounds and 2,000 visitors, b is ready to graduate where x is above 0.5 (50% of visitors)"
    )
    assert state.graduation_candidates(3) == []


def test_the_truth_comparison_matches_a_calculation_by_hand(state):
    truth = state.latest.truth
    assert (truth.best_share, truth.oracle_gap, truth.coverage) == (1, 0, 1)
    assert truth.rmse < 0.005
    optimized = (0.98 * 0.4 + 0.01 * 0.2 + 0.01 * 0.1 + 0.98 * 0.6 + 0.01 * 0.4 + 0.01 * 0.1) / 2
    assert truth.gain_over_uniform == pytest.approx(0.1 * 0.4 + 0.9 * optimized - 0.3)


def test_state_and_plan_come_back_from_json(state):
    assert ExperimentState.model_validate_json(state.model_dump_json()) == state
    assert Plan.model_validate_json(state.plan.model_dump_json()) == state.plan


def test_visitors_get_treatments_as_often_as_their_propensities_say_in_any_order(state):
    ids, x = np.arange(20_000), np.tile([0.2, 0.9], 10_000)
    assigned = assign(state.plan, ids, {"x": x})
    assert assigned.propensities["b"][:2] == pytest.approx([0.025 + 0.9 * 0.01, 0.025 + 0.9 * 0.98])
    for half in (0, 1):
        counts = [(assigned.treatment[half::2] == name).sum() for name in assigned.propensities]
        expected = [chances[half::2].sum() for chances in assigned.propensities.values()]
        assert stats.chisquare(counts, expected).pvalue > 0.001
    assert set(assigned.treatment[assigned.cell == "control"]) == {"a"}
    assert set(assigned.treatment[assigned.cell == "explore"]) == {"a", "b"}
    backwards = assign(state.plan, ids[99::-1], {"x": x[99::-1]})
    assert list(backwards.treatment) == list(assigned.treatment[99::-1])


@pytest.mark.parametrize(("covariates", "message"), [({}, "missing"), ({"x": ["tall"]}, "not 'tall'")])
def test_visitors_whose_segment_cannot_be_told_are_refused(state, covariates, message):
    with pytest.raises(InvalidInput, match=message):
        assign(state.plan, ["v"], covariates)


@pytest.mark.parametrize(
    ("fitters", "streaks"),
    [
        ([HALF, b_above(0.4), b_above(0.6)], [3]),
        ([b_above(0), b_above(0.8)], [2]),
        ([b_above(0.8), b_above(0)], [1]),
        ([HALF, believing(lambda x: (np.where(x > 0.5, -0.2, 0.2), -0.3))], [1]),
        ([HALF, NOTHING, HALF], [1]),
    ],
    ids=["moved", "part of it", "mostly new members", "other members", "interrupted"],
)
def test_a_streak_follows_the_members(fitters, streaks):
    segments = run(*fitters).latest.segments
    assert [lift.streak for segment in segments for lift in segment.lifts if lift.streak] == streaks


@pytest.mark.parametrize(
    ("lifts", "doubt", "rule", "graduates", "blocked_by"),
    [
        ((0.1, 0.2), 0.01, {}, ["c"], ("max_expected_loss", "no")),
        ((0.01, 0), 0.001, {}, [], ("min_lift", "no")),
        ((0.01, 0), 0.001, {"min_lift": 0.005}, ["b"], None),
        ((0.17, -0.3), 0.1, {"max_expected_loss": 1}, [], ("min_p_positive", "yes")),
    ],
    ids=["second best", "too small", "small in other units", "unsure of the sign"],
)
def test_each_threshold_of_the_rule_decides_and_is_named(lifts, doubt, rule, graduates, blocked_by):
    rule = GraduationRule(sustained_rounds=1, **rule)
    state = run(believing(lambda x: lifts, doubt), generator=lifting(*lifts), graduation_rule=rule)
    why = state.latest.segments[0].lifts[0].not_yet
    assert (why and (why.blocked_by[0], why.more_visitors)) == blocked_by
    assert [each.treatment for each in state.graduation_candidates()] == graduates


def test_a_treatment_leaves_explore_after_two_rounds_and_returns():
    state = run(HALF, HALF, believing(lambda x: (0.1, 0.2)))
    assert [report.dropped for report in state.history] == [(), ("c",), ()]
    assert state.latest.plan.explore == {"a": 0.5, "b": 0.5, "c": 0}
    assert state.plan.explore == pytest.approx(dict.fromkeys("abc", 1 / 3))


def test_thompson_shares_follow_the_chance_of_being_best():
    draws = np.array([[1, 0, 0, 1], [0, 1, 1, 1], [0, 0, 0, 0]])
    assert thompson_shares(draws) == pytest.approx(0.01 + 0.97 * np.array([3 / 8, 5 / 8, 0]))


def test_a_cells_lift_has_welchs_interval():
    data = visit(0, start().plan)
    control, explore = cell_results(data)
    samples = [data.outcome[data.cell == cell] for cell in ("explore", "control")]
    expected = stats.ttest_ind(*samples, equal_var=False).confidence_interval(0.9)
    assert (explore.lift.low, explore.lift.high) == pytest.approx(expected)
    assert (control.mean, control.lift) == (samples[1].mean(), None)
    assert [each.interval for each in cell_results(changed(data, outcome=np.zeros(200)))] == [None, None]


def test_a_calibration_widens_visitors_and_segments_intervals():
    calibration = Calibration(metric="outcome", n_treatments=3, n_experiments=1, nominal=[0.99], actual=[0.9])
    data = visit(0, start().plan)
    plain, wide = (step(start(calibration=each), [data], fitter=HALF) for each in (None, calibration))
    ratio = stats.norm.ppf(0.995) / stats.norm.ppf(0.95)
    assert wide.effects.high - wide.effects.low == pytest.approx(
        ratio * (plain.effects.high - plain.effects.low)
    )
    narrow, broad = (each.state.latest.segments[0].lifts[0].total for each in (plain, wide))
    assert broad.high - broad.low == pytest.approx(ratio * (narrow.high - narrow.low))
    assert (plain.state.latest.calibrated, wide.state.latest.calibrated) == (False, True)
    assert [row[:2] for row in wide.effects.rows()][:3] == [("0-0", "b"), ("0-0", "c"), ("0-1", "b")]


@pytest.mark.parametrize(
    ("fitter", "confidence"), [(NOTHING, "low"), (believing(lambda x: (0.1, -0.3)), "medium")]
)
def test_without_covariates_the_one_segment_is_credible_only_if_a_treatment_leads(fitter, confidence):
    done = step(start(), [changed(visit(0, start().plan), covariates={})], fitter=fitter)
    assert done.state.confidence == confidence
    assert [segment.rule for segment in done.state.plan.segments] == ["everyone"]


def test_a_step_without_the_earlier_rounds_is_refused(state):
    with pytest.raises(InvalidInput, match="every round so far"):
        step(state, [visit(2, state.plan)], fitter=HALF)
