"""Which column of a file plays which part in a log."""

from dataclasses import dataclass
from typing import Any, Literal, Self

from pydantic import Field

from oo_admin.errors import InvalidInput
from oo_admin.record import Record
from oo_admin.tables.names import match_key, named_like_a_cost, quoted, words_of

MAX_CONTEXT = 50
MAX_TARGETS = 20
TIP_ROLES = ("priority", "overdue", "age")
OUTCOME_ROLES = ("reward", "cost", "reaction")


@dataclass(frozen=True)
class ColumnRole:
    label: str
    help: str


ROLES = {
    "action": ColumnRole("Action", "What was chosen: the id of the tip or item."),
    "reward": ColumnRole("Reward", "A number. Without it, the reaction and dwell time give the reward."),
    "cost": ColumnRole("Cost", "In place of a reward: a number of which less is better."),
    "reaction": ColumnRole("Reaction", "What the person did: done, snooze or dismiss."),
    "dwell": ColumnRole("Dwell time", "How long the person took to react."),
    "propensity": ColumnRole("Propensity", "The chance that the logging policy had of choosing that action."),
    "user": ColumnRole("User", "The person's id. Intervals then resample whole users."),
    "time": ColumnRole("Time", "When the decision was made. Without it, the rows are taken to be in order."),
    "candidates": ColumnRole("Candidates", "The list of what could have been chosen."),
    "priority": ColumnRole("Priority", "The chosen tip's priority, from 1 to 4, where 4 is the most urgent."),
    "overdue": ColumnRole("Overdue", "Whether the chosen tip was overdue."),
    "age": ColumnRole("Age", "The chosen tip's age in days."),
    "hour": ColumnRole("Hour", "The person's hour of the day, from 0 to 23."),
    "weekday": ColumnRole("Weekday", "The day's name, or 0 for Monday to 6 for Sunday."),
}


def named_in_seconds(header: str) -> bool:
    return not {"s", "sec", "secs", "seconds"}.isdisjoint(words_of(header)[-1:])


class ColumnMapping(Record):
    """Headers, which match in any case and spacing."""

    format: Literal[1] = 1
    action: str | None = None
    reward: str | None = None
    cost: str | None = None
    reaction: str | None = None
    dwell: str | None = None
    propensity: str | None = None
    user: str | None = None
    time: str | None = None
    candidates: str | None = None
    priority: str | None = None
    overdue: str | None = None
    age: str | None = None
    hour: str | None = None
    weekday: str | None = None
    # What was known before the decision.
    context: tuple[str, ...] = Field(default=(), max_length=MAX_CONTEXT)
    # What describes the chosen action.
    action_features: tuple[str, ...] = Field(default=(), max_length=MAX_CONTEXT)
    # Each holds a target policy's probability of the logged action.
    targets: tuple[str, ...] = Field(default=(), max_length=MAX_TARGETS)
    # None is milliseconds, unless the header says seconds.
    dwell_unit: Literal["ms", "s"] | None = None
    # The reward is one, whatever its name.
    higher_is_better: bool = False

    @classmethod
    def checked(cls, **fields: Any) -> Self:
        """An empty field counts as left out. Raises `InvalidInput` by field."""
        mapping = super().checked(**{name: value for name, value in fields.items() if value})
        if problems := mapping._gaps() | mapping._clashes():
            raise InvalidInput(problems)
        return mapping

    @property
    def roles(self) -> dict[str, str]:
        """The header of each role that has one."""
        return {role: header for role in ROLES if (header := getattr(self, role))}

    @property
    def headers(self) -> tuple[str, ...]:
        return (*self.roles.values(), *self.context, *self.action_features, *self.targets)

    @property
    def may_be_reversed(self) -> bool:
        return named_like_a_cost(self.reward or "") and not self.higher_is_better

    def _gaps(self) -> dict[str, str]:
        gaps = {}
        if self.cost and (self.reward or self.higher_is_better):
            gaps["cost"] = "Name either a reward, of which more is better, or a cost, but not both."
        elif not (self.reward or self.cost or self.reaction):
            gaps["reward"] = "Name the column of rewards or of costs, or those of reactions and dwell times."
        elif not (self.reward or self.cost or self.dwell):
            gaps["dwell"] = "Without a column of rewards, the reward for done depends on the dwell time."
        elif self.dwell and not self.reaction:
            gaps["reaction"] = "A dwell time needs the reaction that it belongs to."
        if not self.action and (self.candidates or self.propensity):
            gaps["action"] = "Propensities and candidates need the column that says what was chosen."
        absent = [role for role in TIP_ROLES if role not in self.roles]
        if len(absent) < len(TIP_ROLES):
            gaps |= dict.fromkeys(absent, "Name all of a tip's priority, overdue and age, or none of them.")
        return gaps

    def _clashes(self) -> dict[str, str]:
        """A target may be the propensity, which asks about the logging policy itself."""
        clashes, taken = {}, dict[str, str]()
        uses = [*self.roles.items(), *(("context", header) for header in self.context)]
        uses += [("action_features", header) for header in self.action_features]
        for role, header in [*uses, *(("targets", header) for header in self.targets)]:
            first = taken.setdefault(match_key(header), role)
            known_before = role == "context" and first in ("hour", "weekday", *TIP_ROLES)
            if first != role and not known_before and (first, role) != ("propensity", "targets"):
                clashes[role] = f"The column {quoted(header)} is already the {first.replace('_', ' ')}."
        return clashes
