"""What is decided before an experiment starts. Only the calibration and the cap may change afterwards."""

from typing import Annotated, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from oo_admin.errors import InvalidInput
from oo_admin.record import Record
from simulations.experiments.core.report import Lift
from simulations.experiments.core.schedule import Schedule
from simulations.experiments.model.calibration import Calibration
from simulations.experiments.model.sizes import ForestName, ForestSize

MAX_TREATMENTS = 20

Name = Annotated[str, Field(min_length=1)]


class GraduationRule(Record):
    """When a treatment is ready to ship to a segment. Losses and lifts are in the outcome's units.

    These ask the model. The observed lift must also be above `min_lift`, and surely above 0.

    Args:
        max_expected_loss: Choosing it over the best treatment must be expected to lose less than this.
        min_p_positive: The chance that its lift is above 0 must exceed this.
        min_lift, min_p_above: The chance that its lift is above `min_lift` must exceed `min_p_above`.
        sustained_rounds: For how many rounds running all three must hold.

    >>> GraduationRule(min_lift=0.05).sustained_rounds
    2
    """

    max_expected_loss: float = Field(default=0.005, gt=0)
    min_p_positive: float = Field(default=0.95, ge=0, lt=1)
    min_lift: float = Field(default=0.02, ge=0)
    min_p_above: float = Field(default=0.80, ge=0, lt=1)
    sustained_rounds: int = Field(default=2, ge=1)

    def met_by(self, lift: Lift) -> bool:
        return (
            lift.expected_loss < self.max_expected_loss
            and lift.p_positive > self.min_p_positive
            and lift.p_above > self.min_p_above
        )


class Settings(Record):
    experiment_id: Name = "experiment"
    metric: Name = "outcome"
    treatments: tuple[Name, ...] = Field(min_length=2, max_length=MAX_TREATMENTS)
    schedule: Schedule = Schedule()
    min_control_weight: float = Field(default=0.05, ge=0, le=1)
    min_explore_weight: float = Field(default=0.05, ge=0, le=1)
    max_segment_depth: int = Field(default=3, ge=1, le=6)
    min_segment_share: float = Field(default=0.10, ge=0.01, le=1)
    graduation_rule: GraduationRule = GraduationRule()
    seed: int = Field(default=0, ge=0)
    forest: ForestName | ForestSize = "auto"
    calibration: Calibration | None = None
    outcome_cap: float | None = Field(default=None, gt=0)  # outcomes count as this at most, either way from 0

    @field_validator("treatments")
    @classmethod
    def _are_distinct(cls, treatments: tuple[str, ...]) -> tuple[str, ...]:
        for name in treatments:
            if treatments.count(name) > 1:
                raise ValueError(f"'{name}' is listed more than once")
        return treatments

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if self.min_control_weight + self.min_explore_weight >= 1:
            raise ValueError("The floors of the Control and Explore cells must total under 1")
        if self.calibration:
            try:
                self.calibration.require(self.metric, len(self.treatments))
            except InvalidInput as refusal:
                raise ValueError(refusal.problems["calibration"]) from None
        return self

    @property
    def control(self) -> str:
        return self.treatments[0]


def round_seed(seed: int, index: int) -> int:
    """Under 2**31, which every library and JSON reader takes."""
    return int(np.random.SeedSequence([seed, index]).generate_state(1)[0]) >> 1
