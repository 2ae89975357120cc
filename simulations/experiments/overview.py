"""How a results file was understood, for a person to check before it joins the history."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from simulations.experiments.core.columns import empties, is_numeric
from simulations.experiments.core.data import RoundData


@dataclass(frozen=True)
class Served:
    treatment: str
    n_visitors: int
    mean: float | None


@dataclass(frozen=True)
class Covariate:
    name: str
    is_numeric: bool
    empty_share: float


@dataclass(frozen=True)
class Overview:
    n_visitors: int
    served: list[Served]
    covariates: list[Covariate]

    @classmethod
    def of(cls, data: RoundData, treatments: Sequence[str]) -> Self:
        outcomes = {name: data.outcome[data.treatment == name] for name in treatments}
        return cls(
            len(data),
            [
                Served(name, len(each), float(each.mean()) if len(each) else None)
                for name, each in outcomes.items()
            ],
            [
                Covariate(name, is_numeric(column), float(empties(column).mean()))
                for name, column in data.covariates.items()
            ],
        )
