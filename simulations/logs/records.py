"""What is stored about a log beside its decisions: where they come from, and what they hold."""

from datetime import datetime
from typing import Literal

from oo_admin.record import Record
from oo_admin.tables.options import ReadOptions
from policies.algorithms.feature_list import KIND_WORDS, Kind
from simulations.logs.importer.mapping import ColumnMapping


class _Versioned(Record):
    format: Literal[1] = 1


class FromFile(_Versioned):
    file_name: str
    mapping: ColumnMapping | None  # None for an export of served decisions, which needs none
    options: ReadOptions


class FromServing(_Versioned):
    policy: str | None = None
    since: datetime | None = None
    until: datetime | None = None


class FeatureSummary(Record):
    name: str
    of_task: bool
    kind: Kind
    gaps: int  # decisions without it
    # Over the decisions' contexts and chosen actions.
    share: float | None = None
    span: tuple[float, float] | None = None
    n_levels: int | None = None

    @property
    def kind_in_words(self) -> str:
        return KIND_WORDS[self.kind]


class Contents(_Versioned):
    """All that pages need, so that none of them loads the decisions."""

    n_decisions: int
    n_users: int | None
    n_actions: int | None
    mean_reward: float
    period: tuple[datetime, datetime] | None
    propensities: tuple[float, float] | None  # the lowest and the highest
    mean_candidates: float | None
    has_reactions: bool
    has_tip_features: bool
    context: tuple[str, ...]
    # Besides the hour, the weekday and a whole set of priority, overdue and age.
    features: tuple[FeatureSummary, ...] = ()
    # What the console worked out from users' earlier tips, for training.
    memory: tuple[str, ...] = ()
    target_columns: tuple[str, ...]
    notes: tuple[str, ...]
    warnings: tuple[str, ...] = ()
    # Each is None where the log can be used for that.
    why_not_evaluable: str | None
    why_no_policy: str | None
    why_not_fittable: str | None
