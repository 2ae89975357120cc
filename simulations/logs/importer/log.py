"""Logged decisions, as arrays. Every array is [decision], in the file's order, unless it says otherwise."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oo_admin.tables.cells import Categories
from policies.algorithms.arrays import Bools, Floats, Ints

__all__ = ["Candidates", "Categories", "Log", "Tips"]


@dataclass(frozen=True)
class Tips:
    """What a policy sees of some tasks."""

    priority: Ints  # 1 to 4
    overdue: Bools
    age_days: Floats

    def take(self, index: Ints | Bools) -> "Tips":
        return Tips(self.priority[index], self.overdue[index], self.age_days[index])


@dataclass(frozen=True)
class Candidates:
    """All decisions' candidates end to end: decision `i` has those from `offsets[i]` to `offsets[i + 1]`."""

    offsets: Ints  # [decision + 1]
    # Where the chosen one stands among its decision's candidates.
    chosen: Ints
    # [candidate], as codes of the log's actions; -1 for one that no decision chose.
    action: Ints
    # [candidate]; None where the log lists ids alone.
    tips: Tips | None = None

    @property
    def counts(self) -> Ints:
        return np.diff(self.offsets)

    @property
    def chosen_index(self) -> Ints:
        """Where each chosen one stands among all candidates."""
        index: Ints = self.offsets[:-1] + self.chosen
        return index

    def take(self, rows: Bools) -> "Candidates":
        listed = rows.repeat(self.counts)
        offsets = np.append(0, np.cumsum(self.counts[rows]))
        return Candidates(
            offsets, self.chosen[rows], self.action[listed], self.tips and self.tips.take(listed)
        )


@dataclass(frozen=True)
class Log:
    """A part that is there has a value for every decision. Any gaps are noted below."""

    reward: Floats
    # What was chosen: a tip or an item.
    action: Categories | None = None
    # Above 0, at most 1.
    propensity: Floats | None = None
    user: Categories | None = None
    time: NDArray[np.datetime64] | None = None
    # What the person did, as values of `Action`, and after how long. Dwell is 0 where only `done` has one.
    # Either is -1 for a served decision that came without it.
    reaction: Ints | None = None
    dwell_ms: Ints | None = None
    hour: Ints | None = None
    # 0 is Monday, and -1 is for a served decision that came without one.
    weekday: Ints | None = None
    # The chosen tip.
    tip: Tips | None = None
    candidates: Candidates | None = None
    # By header. Numbers are NaN, and codes -1, where a value is missing.
    context: Mapping[str, Floats | Categories] = field(default_factory=dict)
    # By header: a target policy's probability of the logged action, from 0 to 1.
    extra: Mapping[str, Floats] = field(default_factory=dict)
    # In the serving log: the policy that decided, and how many of the user's rewards it had to learn from.
    logger: Categories | None = None
    earlier_rewards: Ints | None = None
    # Sentences on what the import left out or derived, to be shown with anything made from the log.
    notes: tuple[str, ...] = ()
    # Likewise, on what may have been misread.
    warnings: tuple[str, ...] = ()
    # The reward's header, if it is named like a cost and nobody has said that more of it is better.
    cost_like_reward: str | None = None

    def __len__(self) -> int:
        return len(self.reward)

    def take(self, rows: Bools) -> "Log":
        """Some of the decisions. Categories keep all their labels."""

        def taken(part: Any) -> Any:
            if isinstance(part, Categories):
                return Categories(part.codes[rows], part.labels)
            if isinstance(part, Mapping):
                return {header: taken(column) for header, column in part.items()}
            if isinstance(part, Tips | Candidates):
                return part.take(rows)
            return part[rows] if isinstance(part, np.ndarray) else part

        return Log(**{each.name: taken(getattr(self, each.name)) for each in fields(self)})
