"""What a cycle finds, as records that can be stored as JSON. Rewards are per tip."""

from enum import StrEnum
from typing import Literal, Self

from pydantic import Field, model_validator

from oo_admin.record import Record
from simulations.records.result import Comparison
from simulations.rollouts.records import Declared, EpisodeTip

# Rules as text, or lines of prose, in order.
Playbook = tuple[str, ...]


class Edit(Record):
    kind: Literal["add", "replace", "delete"]
    rule: str | None = None  # what is added, or put in the place of `old`
    old: str | None = None  # what is replaced or deleted, as the playbook has it
    rationale: str = ""

    @model_validator(mode="after")
    def _has_its_parts(self) -> Self:
        if (self.rule is None) != (self.kind == "delete") or (self.old is None) != (self.kind == "add"):
            raise ValueError("add takes a rule, delete an old rule, and replace both")
        return self

    def applied_to(self, playbook: Playbook) -> Playbook:
        """`old` must be in the playbook. An added rule goes last."""
        place = len(playbook) if self.old is None else playbook.index(self.old)
        return (*playbook[:place], *(() if self.rule is None else (self.rule,)), *playbook[place + 1 :])


class RejectedEdit(Record):
    edit: Edit
    reason: str
    by: Literal["guardrail", "rehearsal", "gate"]


class Proposal(Record):
    edits: tuple[Edit, ...] = ()
    note: str = ""  # a sentence on why there are no edits, or on what could not be read
    failed: bool = False  # the proposer could not do its work, and `note` says why


class EpisodeSummary(Record):
    """One training user's rollouts. Those that failed count only as failures, and against the pass rate."""

    user: int
    best: float
    worst: float
    spread: float
    pass_rate: float  # the share of the rollouts that met the goal
    failures: int


class TrainingSummary(Record):
    """Best, worst and spread are means over the episodes with a rollout that did not fail."""

    episodes: int
    rollouts: int
    failures: int
    contrasted: int  # the episodes that the proposer was given
    best: float | None
    worst: float | None
    spread: float | None
    pass_rate: float


class ContrastedPick(Record):
    hour: int
    day_of_week: int
    features: Declared = {}  # of the moment and the user
    tip: EpisodeTip
    action: str
    reward: float


class Attempt(Record):
    sample: int
    reward: float
    picks: tuple[ContrastedPick | None, ...]  # one for each round; None where there was no tip
    rounds_gone: int = Field(default=0, exclude_if=lambda rounds: not rounds)  # after the user had left
    answer: str | None = None  # what a model wrote


class Contrast(Record):
    episode: EpisodeSummary
    best: Attempt
    worst: Attempt


class Ending(StrEnum):
    NO_SPREAD = "no spread"
    PROPOSER_FAILED = "proposer failed"
    NOTHING_PROPOSED = "nothing proposed"
    ALL_REJECTED = "all rejected"
    FAILED_GATE = "failed the gate"
    PASSED = "passed"
    INVALID = "invalid"  # too many decisions failed for anything to be said


class CycleOutcome(Record):
    format: Literal[1] = 1
    ending: Ending
    sentence: str
    accepted: bool  # it passed the gate, and the cycle was not only for the report
    training: TrainingSummary
    contrasts: tuple[Contrast, ...]  # the widest first
    edits: tuple[Edit, ...]  # those that passed the gate
    rejected_edits: tuple[RejectedEdit, ...]
    before: Playbook
    after: Playbook  # with `edits` applied
    validation: Comparison | None  # None where nothing reached the gate
    gain: Comparison | None  # on the third set of users; None unless the gate was passed

    @property
    def passed(self) -> bool:
        return self.ending is Ending.PASSED
