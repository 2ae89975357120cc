"""What is stored about a fitted scenario: real beside simulated, on users that the fit never saw."""

from typing import Literal

from oo_admin.record import Record
from simulations.records.result import Interval

Unit = Literal["share", "reward"]


class Row(Record):
    label: str
    users: int
    real: float
    real_interval: Interval  # 95%, by user
    simulated: float
    difference_interval: Interval  # real − simulated, corrected for the number of comparisons
    disagrees: bool


class Panel(Record):
    key: str
    title: str
    axis: str  # what the rows' labels are
    unit: Unit
    rows: tuple[Row, ...]


class Size(Record):
    personas: int
    score: float  # log-likelihood per decision of the users that chose the number; higher is better


class FitCheck(Record):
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
