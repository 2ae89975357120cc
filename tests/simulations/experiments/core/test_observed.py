"""The observed lift, and its say over what the model advises."""

import numpy as np
import pytest
from scipy import stats

from simulations.experiments.core.observed import observed_figure
from simulations.experiments.core.outliers import find_outliers
from simulations.experiments.core.pool import PooledRounds
from simulations.experiments.core.schedule import Schedule
from simulations.experiments.core.settings import GraduationRule, Settings
from simulations.experiments.core.support import ObservedCheck
from simulations.experiments.core.tree import PolicyTree
from simulations.experiments.model.sample import Sample
from tests.harness.outcomes import FAMILIES
from tests.simulations.experiments.core.scripted import believing, changed, lifting, run

pytestmark = pytest.mark.usefixtures("few_refits")

AB = {"treatments": ("a", "b")}


def pool_of(treated, outcomes, chance=0.5, rounds=0):
    n = len(outcomes)
    chance, rounds = np.broadcast_to(chance, n), np.broadcast_to(rounds, n)
    sample = Sample(
        np.empty((n, 0)), treated.astype(int), 1.0 * outcomes, np.column_stack([1 - chance, chance])
    )
    return PooledRounds(np.arange(n).astype(str), {}, [], sample, None, rounds, [])


def lift(*args, **kwargs):
    pool = pool_of(*args, **kwargs)
    return observed_figure(pool, 1, pool.everyone)


def test_a_plain_test_gets_welchs_interval():
    treated = np.arange(2000) % 2 == 1
    outcomes = np.random.default_rng(0).normal(0.3 * treated, 1 + treated)
    expected = stats.ttest_ind(outcomes[treated], outcomes[~treated], equal_var=False).confidence_interval(
        0.9
    )
    found = lift(treated, outcomes)
    assert (found.low, found.high) == pytest.approx(expected, abs=0.002)


def test_neither_drift_nor_targeting_is_taken_for_a_lift():
    rng = np.random.default_rng(0)
    rounds, keen = np.repeat([0, 1], 20_000), rng.random(40_000) < 0.5
    chance = np.where(rounds == 0, 0.25, np.where(keen, 0.9, 0.4))
    treated = rng.random(40_000) < chance
    outcomes = rng.normal(5 * rounds + 2 * keen + treated * np.where(keen, 1, -2))
    assert outcomes[treated].mean() - outcomes[~treated].mean() > 1
    found = lift(treated, outcomes, chance, rounds)
    assert found.value == pytest.approx(-0.5, abs=0.07)
    assert found.high - found.low < 0.15


@pytest.mark.parametrize(
    "draw",
    [lambda rng: rng.random(600) < 0.03, lambda rng: rng.lognormal(0, 1.5, 600) * (rng.random(600) < 0.3)],
    ids=["rare", "skewed"],
)
def test_a_small_control_that_missed_its_large_outcomes_is_no_lift(draw):
    rng, treated = np.random.default_rng(0), np.arange(600) >= 30
    assert np.mean([lift(treated, draw(rng), 0.95).low > 0 for _ in range(200)]) <= 0.05


def test_a_starved_treatment_with_a_longer_tail_is_still_covered():
    rng, rounds, highs = np.random.default_rng(0), np.repeat([0, 1], 600), []
    for _ in range(200):
        luck, comes = rng.random(1200), rng.random(1200) < 0.5
        control, other = (comes * FAMILIES["more spread"](rng, 1200, each) for each in (False, True))
        early = luck[:600] < 0.25
        leads = other[:600][early].mean() > control[:600][~early].mean()
        chance = np.where(rounds, 0.7 if leads else 0.035, 0.25)
        highs.append(lift(luck < chance, np.where(luck < chance, other, control), chance, rounds).high)
    assert np.mean(np.array(highs) > 0) >= 0.85


def test_visitors_without_a_chance_of_both_are_left_out_and_too_few_give_no_lift():
    treated, outcomes = np.array([0, 0, 0, 0, 1, 1]) == 1, np.array([50, 70, 1, 2, 3, 4])
    assert lift(treated, outcomes, np.array([0, 0, 0.5, 0.5, 0.5, 0.5])).value == 2
    assert lift(treated[:5], outcomes[:5]) is None
    assert lift(treated, 0 * outcomes) is None


def test_the_same_evidence_counts_for_less_with_more_looks():
    treated = np.arange(400) % 2 == 1
    pool = pool_of(treated, np.arange(400) // 2 % 2 + 0.115 * treated)
    model = run(believing(lambda x: (0.1, 0))).latest.lifts[:1]
    schedules = (Schedule.fixed(400, n_rounds) for n_rounds in (2, 10))
    found = (
        ObservedCheck(pool, Settings(schedule=each, **AB), PolicyTree([], 400, 1, 1)).applied(model)
        for each in schedules
    )
    assert [lifts[0].supported for lifts in found] == [True, False]


def test_a_sure_model_cannot_graduate_drop_or_serve_against_what_was_observed():
    wrong = believing(lambda x: (0.2, -0.3))
    state = run(wrong, wrong, generator=lifting(-0.2, 0.1))
    assert (state.graduation_candidates(1), state.dropped_treatments(), state.confidence) == ([], [], "low")
    assert state.summary.startswith("The model and the observed results disagree about b overall.")
    assert state.plan.segments[0].shares == pytest.approx({"a": 0.98, "b": 0.01, "c": 0.01})


@pytest.mark.parametrize(("n_rounds", "control"), [(2, 0.25), (1, 0.01)])
def test_the_control_keeps_visitors_while_a_round_can_still_check_the_leader(n_rounds, control):
    state = run(
        believing(lambda x: (0.2, -0.3)),
        generator=lifting(0.2, -0.3),
        schedule=Schedule.fixed(200, n_rounds),
        graduation_rule=GraduationRule(min_lift=0.3),
    )
    assert state.plan.segments[0].shares == pytest.approx({"a": control, "b": 0.99 - control, "c": 0.01})


def test_outliers_of_either_sign_are_named_but_rare_conversions_are_none():
    rng, treated = np.random.default_rng(0), np.arange(4000) % 2 == 1
    outcomes = (rng.random(4000) < 0.3 + 0.1 * treated) * rng.gamma(3, 10, 4000)
    assert find_outliers(pool_of(treated, outcomes), Settings(**AB)) is None
    assert find_outliers(pool_of(treated, np.arange(4000) < 2), Settings(**AB)) is None

    outcomes[[10, 3001]] = 9_999_999, -80_000
    found = find_outliers(pool_of(treated, outcomes, rounds=np.arange(4000) // 2000), Settings(**AB))
    assert [(row.visitor_id, row.round, row.value) for row in found.rows] == [
        ("10", 1, 9_999_999),
        ("3001", 2, -80_000),
    ]
    assert 0 < found.lifts_without["b"].low < 3 < found.lifts_without["b"].high
    assert 1 <= found.suggested_cap / np.sort(outcomes)[-2] < 1.1


def test_a_code_for_unknown_is_named_although_it_is_common():
    treated, outcomes = np.arange(2000) % 2 == 1, np.zeros(2000)
    outcomes[1:900:2] = outcomes[1000:1600:2] = 20
    outcomes[-60:] = 9_999_999
    found = find_outliers(pool_of(treated, outcomes), Settings(**AB))

    assert (found.count, found.suggested_cap) == (60, 20)
    assert found.lifts_without["b"].value == pytest.approx(20 * 150 / 970)


def test_an_outlier_in_the_control_drops_no_treatment():
    def with_a_typo(index, plan):
        data = lifting(0.1, 0.1)(index, plan)
        return changed(
            data, outcome=data.outcome + 1e7 * (np.arange(len(data)) == (data.treatment == "a").argmax())
        )

    misled = believing(lambda x: (-0.3, -0.3))
    state = run(misled, misled, generator=with_a_typo)
    assert state.dropped_treatments() == []
    assert state.summary.startswith("2 extreme outcomes sway the result")


def test_several_wild_values_among_rare_conversions_do_not_hide_each_other():
    treated, outcomes = np.arange(4000) % 2 == 1, np.zeros(4000)
    outcomes[1:120:2] = outcomes[200:240:2] = 30
    outcomes[1000:1012:2] = 99_999
    found = find_outliers(pool_of(treated, outcomes), Settings(**AB))

    assert (found.count, found.suggested_cap) == (6, 30)
    assert found.lifts_without["b"].low > 0
