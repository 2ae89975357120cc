"""Each cell's observed result. Cells are drawn at random, so comparing them needs no model."""

import math

from policies.algorithms.arrays import Floats
from simulations.experiments.core.data import CELLS, RoundData
from simulations.experiments.core.report import CellResult, Figure
from simulations.experiments.model.posterior import LEVEL
from simulations.stats.estimate import t_quantile


def cell_results(data: RoundData) -> tuple[CellResult, ...]:
    """Of the cells that had visitors."""
    outcomes = {cell: data.outcome[data.cell == cell] for cell in CELLS}
    return tuple(
        CellResult(
            cell=cell,
            n_visitors=len(own),
            mean=float(own.mean()),
            interval=_interval(float(own.mean()), own),
            positive_share=float((own > 0).mean()),
            lift=None if cell == "control" else _lift(own, outcomes["control"]),
        )
        for cell, own in outcomes.items()
        if len(own)
    )


def _lift(own: Floats, control: Floats) -> Figure | None:
    if not len(control):
        return None
    difference = float(own.mean() - control.mean())
    ends = _interval(difference, own, control)
    return Figure(value=difference, low=ends[0], high=ends[1]) if ends else None


def _interval(value: float, *samples: Floats) -> tuple[float, float] | None:
    """Welch's, for a mean or a difference of means. A sample that does not vary says nothing of its error."""
    if any(each.min() == each.max() for each in samples):
        return None
    variances = [float(each.var(ddof=1)) / len(each) for each in samples]
    total = sum(variances)
    freedom = 1 / sum(
        (part / total) ** 2 / (len(each) - 1) for part, each in zip(variances, samples, strict=True)
    )
    reach = t_quantile(LEVEL, freedom) * math.sqrt(total)
    return value - reach, value + reach
