import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from simulations.experiments.model import causal_forest, forest
from simulations.experiments.model.forest import fit_forest
from simulations.experiments.model.planted import PlantedWorld
from simulations.experiments.model.posterior import interval
from simulations.experiments.model.sample import CannotFit
from simulations.experiments.model.sizes import SMALL, STANDARD, ForestSize, choose_size
from simulations.experiments.model.truth import against_truth

TINY = ForestSize(baseline_trees=5, effect_trees=3, warm_start=2, burn_in=5, draws=20, chains=2)
QUICK = ForestSize(baseline_trees=6, effect_trees=6, warm_start=4, burn_in=10, draws=30)


def planted(n=150, seed=0, **world):
    return PlantedWorld(**world).uniform_sample(n, np.random.default_rng(seed))


def mean_lift(draws):
    return float(draws.mean())


@pytest.mark.parametrize("world", [PlantedWorld(), PlantedWorld(2, binary=True)], ids=["sizes", "0 or 1"])
def test_it_finds_planted_lifts_better_than_any_constant(world):
    sample = world.uniform_sample(3000, np.random.default_rng(0))
    metrics = against_truth(fit_forest(sample, QUICK, 0), world.truth(sample.covariates), sample.propensities)
    assert metrics.rmse < 0.7 * metrics.constant_rmse


def test_the_seed_decides_the_draws():
    first, again, other = (fit_forest(planted(), TINY, seed).outcomes for seed in (2**63, 2**63, 1))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_the_units_of_covariates_change_nothing_and_those_of_outcomes_only_the_scale():
    sample = planted()
    other = replace(sample, covariates=np.exp(20 * sample.covariates), outcomes=sample.outcomes * 100)
    assert np.allclose(fit_forest(other, TINY, 0).outcomes, 100 * fit_forest(sample, TINY, 0).outcomes, 1e-3)


def test_predicting_in_chunks_changes_nothing(monkeypatch):
    whole = fit_forest(planted(), TINY, 0)
    monkeypatch.setattr(causal_forest, "_CHUNK", 149)
    assert np.array_equal(fit_forest(planted(), TINY, 0).outcomes, whole.outcomes)


def test_a_large_effect_on_the_chance_matches_the_observed_rates():
    sample = planted(1000, n_arms=2)
    happened = np.random.default_rng(1).random(1000) < np.array([0.1, 0.6])[sample.arms]
    posterior = fit_forest(replace(sample, outcomes=happened * 1.0), QUICK, 0)
    observed = [happened[sample.arms == arm].mean() for arm in (0, 1)]
    assert posterior.expected.mean(axis=0) == pytest.approx(observed, abs=0.03)
    assert not posterior.parts(1)[1].any()


def test_an_arm_that_only_spreads_the_sizes_has_the_lift_of_a_log_normal():
    sample = planted(1500, n_arms=2)
    outcomes = np.random.default_rng(1).lognormal(0, np.array([0.2, 1.0])[sample.arms])
    from_chance, from_size = fit_forest(replace(sample, outcomes=outcomes), QUICK, 0).parts(1)
    assert mean_lift(from_size) == pytest.approx(np.exp(0.5) - np.exp(0.02), abs=0.2)
    assert mean_lift(from_chance) == pytest.approx(0, abs=0.005)


def test_an_arm_given_mostly_to_good_visitors_is_not_credited_for_them():
    rng = np.random.default_rng(0)
    good = rng.random(2000) < 0.5
    treated = np.where(good, 0.85, 0.15)
    sample = replace(
        planted(2000, n_arms=2),
        arms=(rng.random(2000) < treated).astype(int),
        outcomes=(rng.random(2000) < np.where(good, 0.6, 0.1)) * 1.0,
        propensities=np.column_stack([1 - treated, treated]),
    )
    assert sample.outcomes[sample.arms == 1].mean() - sample.outcomes[sample.arms == 0].mean() > 0.3
    assert mean_lift(fit_forest(sample, QUICK, 0).lift(1)) == pytest.approx(0, abs=0.08)


ODD_SAMPLES = {
    "all zero": lambda index, arms: {"outcomes": 0.0 * index},
    "all positive": lambda index, arms: {"outcomes": 1.0 + index},
    "all the same": lambda index, arms: {"outcomes": 2.5 + 0 * index},
    "one positive": lambda index, arms: {"outcomes": 3.0 * (index == 0)},
    "two positives": lambda index, arms: {"outcomes": (1.0 + index) * (index < 2)},
    "none in the control": lambda index, arms: {"outcomes": (1.0 + index) * (arms > 0)},
    "only in the control": lambda index, arms: {"outcomes": (1.0 + index) * (arms == 0)},
    "huge and tiny": lambda index, arms: {"outcomes": np.where(index % 2, 1e12, 1e-30)},
    "all negative": lambda index, arms: {"outcomes": -1.0 - index},
    "huge of both signs": lambda index, arms: {"outcomes": np.where(index % 2, 1e12, -1e12)},
    "one price but for one": lambda index, arms: {"outcomes": np.where(index, 49, 9_999_999)},
    "propensities of zero": lambda index, arms: {"propensities": np.eye(arms.max() + 1)[0 * arms]},
    "no covariates": lambda index, arms: {"covariates": np.zeros((len(index), 0))},
}


@pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")
@pytest.mark.parametrize(("n", "n_arms"), [(2, 2), (11, 3), (60, 4)])
@pytest.mark.parametrize("oddity", ODD_SAMPLES)
def test_odd_samples_get_finite_intervals_of_some_width(oddity, n, n_arms):
    index = np.arange(n)
    arms = index % n_arms
    sample = replace(planted(n, n_arms=n_arms), arms=arms, **ODD_SAMPLES[oddity](index, arms))
    posterior = fit_forest(sample, TINY, 0)
    low, high = interval(posterior.lift(n_arms - 1))
    assert posterior.outcomes.shape == (n_arms, n, TINY.draws)
    assert np.isfinite([*low, *high, posterior.evidence]).all()
    assert (low < high).all()


def test_with_no_outcome_at_all_a_barely_tried_arm_looks_no_better():
    sample = replace(planted(500, n_arms=2), arms=(np.arange(500) == 0) * 1, outcomes=np.zeros(500))
    assert (fit_forest(sample, SMALL, 0).lift(1) > 0).mean() == pytest.approx(0.5, abs=0.15)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"outcomes": np.where(np.arange(150) == 6, -1e300, 1)}, r"visitor 7 of 150 has -1e\+300"),
        ({"outcomes": np.full(150, np.nan)}, "visitor 1 of 150 has nan"),
        ({"outcomes": np.full(150, 1e40)}, "Outcomes must be from -1,000,000,000,000 to"),
        ({"outcomes": np.zeros(149)}, "one row for each visitor"),
        ({"covariates": np.full((150, 1), np.inf)}, "finite"),
        ({"arms": np.full(150, 3)}, "from 0 to 2"),
        ({"propensities": np.full((150, 3), 1.5)}, "Propensities"),
        ({"propensities": np.ones((150, 1))}, "at least one other"),
    ],
)
def test_bad_arrays_are_refused(change, reason):
    with pytest.raises(CannotFit, match=reason):
        fit_forest(replace(planted(), **change), TINY, 0)


def test_an_arm_without_visitors_is_named():
    with pytest.raises(CannotFit, match="No visitor") as refusal:
        fit_forest(replace(planted(), arms=np.arange(150) % 2 * 2), TINY, 0)
    assert refusal.value.arm == 1


def test_draws_are_thinned_to_the_memory_limit_and_beyond_it_the_fit_is_refused(monkeypatch):
    monkeypatch.setattr(forest, "MOST_VALUES", 150 * 3 * 50)
    assert fit_forest(planted(150), replace(TINY, draws=100), 0).outcomes.shape == (3, 150, 50)
    with pytest.raises(CannotFit, match="at most 150 visitors, not 151"):
        fit_forest(planted(151), TINY, 0)


def test_the_size_follows_the_name_and_the_visitors():
    assert [choose_size("auto", n) for n in (10_000, 10_001)] == [STANDARD, SMALL]
    assert (choose_size("small", 10), choose_size("standard", 50_000)) == (SMALL, STANDARD)
    assert choose_size(TINY, 10) == TINY


def test_the_effect_forest_grows_with_the_evidence_within_limits():
    trees = [choose_size("small", 10, evidence).effect_trees for evidence in (0, 1, 1.2, 99)]
    assert trees == [7, 10, 12, 15]


def test_stochtree_is_not_imported_until_a_fit():
    code = "import sys, simulations.experiments.model.forest; print('stochtree' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


@pytest.mark.study
def test_the_small_forest_recovers_planted_lifts_and_its_intervals_cover_them():
    world = PlantedWorld()
    results = []
    for seed in range(5):
        sample = world.uniform_sample(5000, np.random.default_rng(seed))
        posterior = fit_forest(sample, SMALL, seed)
        results.append(against_truth(posterior, world.truth(sample.covariates), sample.propensities))
    assert np.mean([each.rmse / each.constant_rmse for each in results]) < 0.4
    assert np.mean([each.coverage for each in results]) > 0.85
