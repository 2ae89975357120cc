"""Outcomes so far from the rest that they sway an observed lift."""

from decimal import ROUND_UP, Context

import numpy as np

from policies.algorithms.arrays import Bools, Floats
from simulations.experiments.core.observed import observed_figure
from simulations.experiments.core.pool import PooledRounds
from simulations.experiments.core.report import Figure, Outlier, Outliers
from simulations.experiments.core.settings import Settings

_TIMES_THE_USUAL, _TIMES_THE_REST, _GULF = 10, 100, 1000
_MOST_NAMED = 10
_ROUND_UP = Context(prec=2, rounding=ROUND_UP)


def find_outliers(pool: PooledRounds, settings: Settings) -> Outliers | None:
    outcomes = pool.sample.outcomes
    distances = abs(outcomes - np.median(outcomes))
    far = _far(distances)
    if not far.any():
        return None
    arms = dict(enumerate(settings.treatments[1:], start=1))
    without = {name: observed_figure(pool, arm, ~far) for arm, name in arms.items()}
    if not any(
        _swayed(observed_figure(pool, arm, pool.everyone), without[name]) for arm, name in arms.items()
    ):
        return None
    farthest = np.argsort(-distances, kind="stable")[: min(far.sum(), _MOST_NAMED)]
    return Outliers(
        count=int(far.sum()),
        rows=tuple(
            Outlier(
                visitor_id=pool.visitor_ids[row],
                round=int(pool.round_index[row]) + 1,
                treatment=settings.treatments[pool.sample.arms[row]],
                value=float(outcomes[row]),
            )
            for row in farthest
        ),
        lifts_without=without,
        suggested_cap=float(_ROUND_UP.create_decimal(str(abs(outcomes[~far]).max()))),
    )


def _far(distances: Floats) -> Bools:
    """Outcomes at the median do not count as usual ones, or every rare conversion would be far."""
    moved = np.sort(distances[distances > 0])
    if not len(moved):
        return distances > 0
    usual = np.quantile(moved, 0.95, method="lower")
    # Where conversions are rare, a handful of wild values is over a twentieth of them, and passes for usual.
    below_a_handful = moved[-1 - min(_MOST_NAMED, len(moved) // 4)]
    # A code such as 9999999 for "unknown" can be more than a handful, but a gulf parts it from the rest.
    top = moved[-1 - len(moved) // 4 :]
    below_a_gulf = top[:-1][top[1:] > _GULF * top[:-1]].min(initial=np.inf)
    far: Bools = distances > min(_TIMES_THE_USUAL * usual, _TIMES_THE_REST * below_a_handful, below_a_gulf)
    return far


def _swayed(whole: Figure | None, without: Figure | None) -> bool:
    """Whether an end of the interval moves by more than half its width, or across zero."""
    if whole is None or without is None:
        return whole != without
    ends = ((whole.low, without.low), (whole.high, without.high))
    return any(abs(one - other) > (without.high - without.low) / 2 or one * other < 0 for one, other in ends)
