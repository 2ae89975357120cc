"""The map from the coverage that intervals claim to the coverage they had in simulated experiments."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import BaseModel, Field, model_validator

from oo_admin.errors import InvalidInput
from policies.algorithms.arrays import Floats
from simulations.experiments.model.posterior import LEVEL, Posterior, half_width
from simulations.experiments.model.truth import true_lifts

# Raise it when a change to the model changes what its intervals cover. Records without one are of version 1.
MODEL_VERSION = 2
_OUTDATED = (
    "The calibration was measured on another version of the model. It may widen the intervals more than they"
    " need, and is not allowed to narrow them. Make a new one."
)

# Close together near 1, where a small step in level is a large step in width.
NOMINAL_LEVELS = (
    *(0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.875, 0.9, 0.925, 0.95),
    *(0.965, 0.98, 0.99, 0.995, 0.998, 0.999, 0.9999, 0.99999, 0.999999),
)


class Coverage(BaseModel, frozen=True):
    """One simulated experiment's share of a calibration. Pieces can be made in any order, and kept."""

    format: Literal[1] = 1
    model_version: int = 1
    intervals: int = Field(gt=0)
    covered: tuple[int, ...] = Field(min_length=len(NOMINAL_LEVELS), max_length=len(NOMINAL_LEVELS))


def count_coverage(posterior: Posterior, truth: Floats) -> Coverage:
    """How many true lifts lie in their intervals, at each nominal level. `truth` is [visitor, arm]."""
    errors = np.abs(true_lifts(posterior.expected) - true_lifts(truth))
    spreads = np.column_stack([posterior.lift(arm).std(axis=-1) for arm in range(1, posterior.n_arms)])
    covered = tuple(int((errors <= half_width(level) * spreads).sum()) for level in NOMINAL_LEVELS)
    return Coverage(model_version=MODEL_VERSION, intervals=errors.size, covered=covered)


class Calibration(BaseModel, frozen=True):
    """How often intervals covered the truth in simulated experiments. `calibrate` makes one.

    An interval of each `nominal` level covered the `actual` share. It holds for experiments with the same
    `metric` and `n_treatments`, and rests on `n_experiments`. One of another `model_version` than today's
    may widen intervals, but not narrow them.

    >>> narrow = Calibration(
    ...     metric="outcome", n_treatments=2, n_experiments=100, nominal=(0.9, 0.99), actual=(0.8, 0.95)
    ... )
    >>> Calibration.model_validate_json(narrow.model_dump_json()).actual_at(0.9)
    0.8
    """

    format: Literal[1] = 1
    model_version: int = 1
    metric: str
    n_treatments: int = Field(ge=2)  # with the control
    n_experiments: int = Field(ge=1)
    nominal: tuple[Annotated[float, Field(gt=0, lt=1)], ...] = Field(min_length=1)
    actual: tuple[Annotated[float, Field(ge=0, le=1)], ...]

    @model_validator(mode="after")
    def _is_a_rising_curve(self) -> Self:
        if len(self.nominal) != len(self.actual):
            raise ValueError("There must be one actual coverage for each nominal level")
        if any(a >= b for a, b in pairwise(self.nominal)) or any(a > b for a, b in pairwise(self.actual)):
            raise ValueError("Nominal levels must rise, and actual coverage must not fall")
        return self

    @classmethod
    def pool(cls, pieces: Iterable[Coverage], *, metric: str, n_treatments: int) -> Self:
        pieces = list(pieces)
        if not pieces:
            raise InvalidInput({"calibration": "A calibration needs at least one simulated experiment."})
        covered = np.sum([piece.covered for piece in pieces], axis=0)
        return cls(
            model_version=min(piece.model_version for piece in pieces),
            metric=metric,
            n_treatments=n_treatments,
            n_experiments=len(pieces),
            nominal=NOMINAL_LEVELS,
            actual=tuple(covered / sum(piece.intervals for piece in pieces)),
        )

    @property
    def is_outdated(self) -> bool:
        return self.model_version != MODEL_VERSION

    @property
    def warnings(self) -> tuple[str, ...]:
        """What to tell whoever uses it."""
        return (_OUTDATED,) if self.is_outdated else ()

    def require(self, metric: str, n_treatments: int) -> None:
        """Refuses an experiment that this calibration says nothing about."""
        if metric != self.metric:
            made_for = f"the metric '{self.metric}', not '{metric}'"
        elif n_treatments != self.n_treatments:
            made_for = f"{self.n_treatments} treatments, not {n_treatments}"
        else:
            return
        raise InvalidInput({"calibration": f"This calibration was made for {made_for}."})

    def actual_at(self, nominal: float) -> float:
        return float(np.interp(nominal, (0, *self.nominal), (0, *self.actual)))

    def nominal_for(self, level: float = LEVEL) -> float:
        """The lowest level to ask for so that `level` is covered, or the highest measured if none did."""
        curve = zip((0.0, *self.nominal), (0.0, *self.actual), strict=True)
        for (below, covered_below), (above, covered_above) in pairwise(curve):
            if covered_below < level <= covered_above:
                return below + (above - below) * (level - covered_below) / (covered_above - covered_below)
        return self.nominal[-1]
