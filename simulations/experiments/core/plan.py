"""How one round's visitors are to be assigned. Its JSON is all that another system needs to do so."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Literal, Self

from oo_admin.errors import InvalidInput, did_you_mean
from oo_admin.record import Record
from simulations.experiments.core.conditions import Condition
from simulations.experiments.core.data import CELLS

# With this many visitors to expect, a treatment gets none in under 1% of rounds.
_FEWEST_EXPECTED = 5


class PlannedSegment(Record):
    rule: str
    conditions: tuple[Condition, ...]
    shares: dict[str, float]  # by treatment, within the Optimized cell


class Plan(Record):
    """How to assign one round's visitors. An experiment makes it, and `assign` follows it.

    `cells` has the weights of the Control, Explore and Optimized cells. `overridden` says that they were
    set by hand. `seed` is the round's own.

    >>> experiment = sequential_experiment(generator=visit, schedule=[200], treatments=["a", "b"])
    >>> plan = experiment.next_recommendation
    >>> plan.n_visitors, plan.cells
    (200, {'control': 0.5, 'explore': 0.5, 'optimized': 0.0})
    """

    format: Literal[1] = 1
    experiment_id: str
    metric: str
    round_index: int
    n_visitors: int | None  # None where the schedule has ended or names no size
    seed: int
    treatments: tuple[str, ...]  # the first is the control
    cells: dict[str, float]
    explore: dict[str, float]  # by treatment, within the Explore cell
    segments: tuple[PlannedSegment, ...] = ()  # every visitor is in exactly one; none before the first fit
    overridden: bool = False

    @property
    def covariates(self) -> tuple[str, ...]:
        """Those that are needed to tell a visitor's segment."""
        return tuple(
            dict.fromkeys(each.covariate for segment in self.segments for each in segment.conditions)
        )

    def require_every_treatment(self) -> None:
        """The first round's results are refused unless each treatment has a visitor in them."""
        if self.round_index or not self.overridden:
            return
        explore, others = self.cells["explore"], "every treatment needs visitors in the first round"
        if not explore:
            raise InvalidInput({"cells": f"Explore must have a share, because {others}."})
        expected = explore * (self.n_visitors or math.inf) / len(self.treatments)
        if explore < 0.5 and expected < _FEWEST_EXPECTED:
            few = f"A treatment could expect only {expected:.2g} of the {self.n_visitors:,} visitors"
            raise InvalidInput({"cells": f"{few}, and {others}. Give Explore more."})

    def with_cells(self, cells: Mapping[str, float]) -> Self:
        """With other weights, which may ignore the floors. A cell that is left out gets nobody."""
        weights = dict.fromkeys(CELLS, 0.0)
        for name, weight in cells.items():
            cell = str(name).lower()
            if cell not in CELLS:
                raise InvalidInput({"cells": f"There is no cell '{name}'.{did_you_mean(cell, CELLS)}"})
            if not isinstance(weight, Real) or not 0 <= float(weight) <= 1:
                raise InvalidInput({"cells": f"The weight of '{name}' must be a number from 0 to 1."})
            weights[cell] = float(weight)
        total = sum(weights.values())
        if not math.isclose(total, 1, abs_tol=1e-6):
            raise InvalidInput({"cells": f"The weights must sum to 1, not {total:.7g}."})
        if weights["optimized"] and not self.segments:
            raise InvalidInput(
                {"cells": "The first round has no Optimized cell: nothing has been learnt yet."}
            )
        return self.model_copy(update={"cells": weights, "overridden": True})
