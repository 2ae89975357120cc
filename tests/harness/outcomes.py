"""Experiments whose outcomes no model assumes, with a baseline that drifts and differs between visitors."""

from dataclasses import dataclass

import numpy as np

from simulations.experiments.core.assignment import assign


def _buys(rng, n, chance):
    return rng.random(n) < chance


# Each draws `n` outcomes, of the control or of another treatment. The two have the same mean.
FAMILIES = {
    "mixture": lambda rng, n, other: (
        _buys(rng, n, 0.3) * np.where(_buys(rng, n, 0.2), rng.normal(120, 20, n), rng.gamma(2, 5, n))
    ),
    "price points": lambda rng, n, other: (
        rng.choice([0, 1, 49], n, p=[0.255, 0.49, 0.255]) if other else 49.0 * _buys(rng, n, 0.265)
    ),
    "heavy tail": lambda rng, n, other: _buys(rng, n, 0.3) * 10 * rng.pareto(1.8, n),
    "rare large orders": lambda rng, n, other: 20.0 * _buys(rng, n, 0.3) + 2000 * _buys(rng, n, 0.003),
    "rare conversions": lambda rng, n, other: 1.0 * _buys(rng, n, 0.01),
    "negative values": lambda rng, n, other: (
        _buys(rng, n, 0.3) * rng.gamma(2, 10, n) - _buys(rng, n, 0.04) * rng.gamma(2, 50, n)
    ),
    "more spread": lambda rng, n, other: _buys(rng, n, 0.4) * _log_normal(rng, n, 1.3 if other else 0.3),
    "less spread": lambda rng, n, other: _buys(rng, n, 0.4) * _log_normal(rng, n, 0.3 if other else 1.3),
}


def _log_normal(rng, n, spread):
    return 20 * rng.lognormal(-(spread**2) / 2, spread, n)


@dataclass(frozen=True)
class NoBetter:
    """A generator in which every true lift is 0. `drift` is how much the baseline grows in each round."""

    family: str
    drift: float = 0.3

    def __call__(self, index, plan):
        rng, n = np.random.default_rng(plan.seed), plan.n_visitors
        covariates = {name: rng.random(n) for name in ("activity", "age", "tenure")}
        covariates["member"] = rng.integers(2, size=n)
        assigned = assign(plan, [f"{index}-{each}" for each in range(n)], covariates)
        control, other = (FAMILIES[self.family](rng, n, other) for other in (False, True))
        # The baseline moves the chance of any outcome, so that 0/1 outcomes and price points stay so.
        comes = _buys(rng, n, (0.5 + 0.5 * covariates["member"]) * min(0.5 + self.drift * index, 1))
        return assigned.observed(comes * np.where(assigned.treatment == plan.treatments[0], control, other))
