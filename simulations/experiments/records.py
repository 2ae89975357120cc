"""What the console stores as JSON beside the core's own records."""

from typing import Literal, Self

from pydantic import Field, model_validator

from simulations.experiments.core.plan import Plan
from simulations.experiments.core.record import Record
from simulations.experiments.core.report import RoundReport
from simulations.experiments.core.settings import MAX_TREATMENTS, Settings
from simulations.experiments.sources.simulated_config import METRIC
from simulations.runs.requests import MAX_SEED

# A piece cannot pause, so it must end well within a step's deadline.
_MOST_VISITORS_IN_A_PIECE = 20_000


class FrozenSettings(Record):
    format: Literal[1] = 1
    settings: Settings


class RoundRecord(Record):
    format: Literal[1] = 1
    report: RoundReport
    next_plan: Plan


class CalibrationConfig(Record):
    format: Literal[1] = 1
    metric: str = Field(default=METRIC, min_length=1)
    n_treatments: int = Field(default=3, ge=2, le=MAX_TREATMENTS)
    binary: bool = False
    n_experiments: int = Field(default=100, ge=2, le=1_000)
    n_rounds: int = Field(default=3, ge=1, le=10)
    n_visitors: int = Field(default=1_000, ge=1)  # in each round
    forest: Literal["auto", "small"] = "auto"
    seed: int = Field(default=42, ge=0, le=MAX_SEED)

    @model_validator(mode="after")
    def _fits_a_step(self) -> Self:
        if self.n_rounds * self.n_visitors > _MOST_VISITORS_IN_A_PIECE:
            raise ValueError(f"Rounds × visitors may make up to {_MOST_VISITORS_IN_A_PIECE:,}")
        if self.n_visitors < (least := fewest_visitors(self.n_treatments)):
            raise ValueError(f"{self.n_treatments} treatments need at least {least:,} visitors in a round")
        return self


def fewest_visitors(n_treatments: int) -> int:
    """For a simulated first round. Each treatment then expects 15, and all but never goes without."""
    return 30 * n_treatments
