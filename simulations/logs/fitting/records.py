"""What is stored about a fitted scenario: real beside simulated, on users that the fit never saw."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from simulations.records.result import Interval

Unit = Literal["share", "reward"]


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Row(_Record):
    label: str
    users: int
    real: float
    real_interval: Interval  # 95%, by user
    simulated: float
    difference_interval: Interval  # real − simulated, corrected for the number of comparisons
    disagrees: bool


class Panel(_Record):
    key: str
    title: str
    axis: str  # what the rows' labels are
    unit: Unit
    rows: tuple[Row, ...]


class Size(_Record):
    personas: int
    score: float  # log-likelihood per decision of the users that chose the number; higher is better


class FitCheck(_Record):
    format: Literal[1] = 1
    seed: int
    headline: str
    disagreements: tuple[str, ...]
    notes: tuple[str, ...]
    n_comparisons: int
    # Three groups with no user in common. The final fit uses the first two.
    users_fitted: int
    users_choosing: int
    users_checked: int
    decisions_checked: int
    n_personas: int
    sizes: tuple[Size, ...]
    panels: tuple[Panel, ...]
