"""The observed lift as the only guard: the model says yes wherever noise leans, and allocation follows it."""

import numpy as np
import pytest
from sklearn.tree import DecisionTreeRegressor

from simulations.experiments.core import tree
from simulations.experiments.core.schedule import Schedule
from simulations.experiments.core.settings import GraduationRule, Settings
from simulations.experiments.core.state import ExperimentState
from simulations.experiments.core.step import step
from simulations.experiments.model.posterior import Posterior
from tests.harness.outcomes import FAMILIES, NoBetter

FIRST_SEED, N_EXPERIMENTS = 200_000, 60
# Experiments take these designs in turn.
DESIGNS = (
    {"treatments": ("a", "b"), "schedule": Schedule.fixed(1000, 1)},
    {"treatments": ("a", "b"), "schedule": Schedule.fixed(400)},
    {"treatments": ("a", "b", "c"), "schedule": Schedule.fixed(600, 3)},
    {"treatments": ("a", "b", "c", "d"), "schedule": Schedule.fixed(300, 2)},
)
OPEN_ENDED_ROUNDS = 4
LAX = GraduationRule(min_lift=0, sustained_rounds=1)


def credulous(sample, size, seed):
    """It searches the outcomes for whom each treatment suits, and is certain of what it finds."""
    means = np.zeros((sample.n_arms, len(sample.arms)))
    weighted = (sample.outcomes - sample.outcomes.mean())[:, None] / sample.propensities
    for arm in range(1, sample.n_arms):
        gain = (sample.arms == arm) * weighted[:, arm] - (sample.arms == 0) * weighted[:, 0]
        # In half of the fits it does not split, so that "everyone" is tried too.
        search = DecisionTreeRegressor(max_depth=3, min_samples_leaf=0.1 if seed % 2 else 0.9, random_state=0)
        means[arm] = search.fit(sample.covariates, gain).predict(sample.covariates)
    draws = np.repeat(means[:, :, None], 2, axis=2)
    return Posterior(np.ones_like(draws), draws)


def history(family, seed):
    state = ExperimentState.start(Settings(seed=seed, graduation_rule=LAX, **DESIGNS[seed % len(DESIGNS)]))
    rounds = []
    while not state.finished and len(rounds) < OPEN_ENDED_ROUNDS:
        rounds.append(NoBetter(family)(len(rounds), state.plan))
        state = step(state, rounds, fitter=credulous).state
    return state.history


@pytest.mark.study
def test_what_is_no_better_seldom_graduates_and_observed_intervals_cover(monkeypatch):
    monkeypatch.setattr(tree, "REFITS", 1)
    graduated, coverage = {}, {}
    for number, family in enumerate(FAMILIES):
        first = FIRST_SEED + number * N_EXPERIMENTS
        histories = [history(family, seed) for seed in range(first, first + N_EXPERIMENTS)]
        graduated[family] = sum(any(report.candidates for report in each) for each in histories)
        figures = [lift.observed for each in histories for lift in each[-1].lifts]
        coverage[family] = np.mean([each.low <= 0 <= each.high for each in figures if each])
        print(f"{family}: {graduated[family]} of {N_EXPERIMENTS} graduate, coverage {coverage[family]:.1%}")
    assert max(graduated.values()) <= 0.05 * N_EXPERIMENTS
    assert min(coverage.values()) >= 0.85
