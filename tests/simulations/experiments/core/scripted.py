"""An experiment whose posterior is written by the test, so that no forest is fitted."""

import numpy as np

from simulations.experiments.core.assignment import assign
from simulations.experiments.core.schedule import Schedule
from simulations.experiments.core.settings import Settings
from simulations.experiments.core.state import ExperimentState
from simulations.experiments.core.step import step
from simulations.experiments.model.posterior import Posterior

TREATMENTS = ("a", "b", "c")


def believing(lifts, doubt=0.01):
    """A fitter. `lifts` maps the first feature to the lifts of b and c."""

    def fit(sample, size, seed):
        x = sample.covariates[:, 0] if sample.covariates.size else np.zeros(len(sample.arms))
        means = 0.4 + np.array(np.broadcast_arrays(0 * x, *lifts(x)))
        chance = means[:, :, None] + np.random.default_rng(seed).normal(0, doubt, (3, 1, 200))
        return Posterior(chance, np.ones_like(chance))

    return fit


def b_above(cut):
    return believing(lambda x: (np.where(x > cut, 0.2, -0.2), -0.3))


def visit(index, plan):
    """In truth, b gains 0.2 above x = 0.5 and loses as much below, and c loses 0.3."""
    rng, n = np.random.default_rng(plan.seed), plan.n_visitors or 200
    x = rng.permutation(np.arange(n) % 10 + 1) / 10
    truth = {"a": np.full(n, 0.4), "b": np.where(x > 0.5, 0.6, 0.2), "c": np.full(n, 0.1)}
    assigned = assign(plan, [f"{index}-{i}" for i in range(n)], {"x": x})
    chance = np.array([truth[name][i] for i, name in enumerate(assigned.treatment)])
    return assigned.observed(rng.random(n) < chance, truth)


def without_luck(index, plan):
    """Outcomes are the truth, with next to no noise. With `visit`, a first round can hide b's lift."""
    data = visit(index, plan)
    truth = [data.truth[name][row] for row, name in enumerate(data.treatment)]
    return changed(data, outcome=truth + np.random.default_rng(plan.seed).normal(0, 0.01, len(data)))


def lifting(b, c):
    """A generator whose outcomes are 0.4 plus these lifts, with next to no noise."""

    def generate(index, plan):
        data = visit(index, plan)
        noise = np.random.default_rng(index).normal(0, 0.01, len(data))
        return changed(data, outcome=0.4 + b * (data.treatment == "b") + c * (data.treatment == "c") + noise)

    return generate


def start(**settings):
    return ExperimentState.start(Settings(treatments=TREATMENTS, **settings))


def run(*fitters, generator=visit, **settings):
    state, rounds = start(**{"schedule": Schedule.fixed(1000)} | settings), []
    for index, fitter in enumerate(fitters):
        rounds.append(generator(index, state.plan))
        state = step(state, rounds, fitter=fitter).state
    return state


def changed(data, **fields):
    return type(data)(**{**vars(data), **fields})
