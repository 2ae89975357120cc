"""What the console stores as JSON beside the core's own records."""

from typing import Literal, Self

from pydantic import Field, model_validator

from oo_admin.record import Record
from simulations.experiments.core.plan import Plan
from simulations.experiments.core.report import RoundReport
from simulations.experiments.core.settings import MAX_TREATMENTS, Settings
from simulations.experiments.sources.simulated_config import METRIC, SimulatedConfig
from simulations.runs.requests import MAX_SEED

# A piece cannot pause, so it must end well within a step's deadline.
_MOST_VISITORS_IN_A_PIECE = 20_000
_MOST_ROUNDS_IN_A_PIECE = 10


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
    simulation: SimulatedConfig | None = None  # None is the planted world
    n_experiments: int = Field(default=100, ge=2, le=1_000)
    n_rounds: int = Field(default=3, ge=1, le=_MOST_ROUNDS_IN_A_PIECE)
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

    @classmethod
    def like(cls, settings: Settings, simulation: SimulatedConfig | None) -> Self:
        """As near to an experiment as a piece's limits allow, in rounds of one size."""
        usual, n_treatments = cls(), len(settings.treatments)
        n_rounds = min(settings.schedule.n_rounds or usual.n_rounds, _MOST_ROUNDS_IN_A_PIECE)
        total = sum(settings.schedule.size(index) or usual.n_visitors for index in range(n_rounds))
        return cls(
            metric=settings.metric,
            n_treatments=n_treatments,
            simulation=simulation,
            n_rounds=n_rounds,
            n_visitors=max(min(total, _MOST_VISITORS_IN_A_PIECE) // n_rounds, fewest_visitors(n_treatments)),
            forest="small" if settings.forest == "small" else "auto",
        )

    @property
    def measured_on(self) -> str:
        if self.simulation is None:
            return "planted effects"
        return f"{', '.join(self.simulation.treatments)} in the scenario {self.simulation.scenario.name}"


def fewest_visitors(n_treatments: int) -> int:
    """For a simulated first round. Each treatment then expects 15, and all but never goes without."""
    return 30 * n_treatments
