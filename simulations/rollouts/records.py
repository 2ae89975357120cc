"""An episode's settings and what it leaves behind, as records that can be stored as JSON."""

from typing import Annotated, Any, Literal

from pydantic import Field, ValidationInfo, field_validator

from oo_admin.record import Record
from policies.algorithms.catalog import PolicySpec
from policies.algorithms.feature_list import Value
from simulations.records.result import GOAL_THRESHOLD
from simulations.records.scenario import Scenario

MAX_ROUNDS = 200
MAX_TASKS_PER_ROUND = 100

Declared = Annotated[dict[str, Value], Field(exclude_if=lambda features: not features)]


def _left_out_if_none() -> Any:
    return Field(default=None, exclude_if=lambda value: value is None)


class EpisodeSettings(Record):
    scenario: Scenario
    n_rounds: int = Field(default=20, ge=1, le=MAX_ROUNDS)
    tasks_per_round: int = Field(default=8, ge=1, le=MAX_TASKS_PER_ROUND, validate_default=True)
    # The goal is met by a complete episode whose final score is above this.
    goal_threshold: float = Field(default=GOAL_THRESHOLD, ge=0, le=1)
    # The registered policy that plays, if one does. Its prose is added to the prompt.
    policy: PolicySpec | None = _left_out_if_none()

    @field_validator("tasks_per_round")
    @classmethod
    def _all_of_a_catalogue(cls, tasks: int, info: ValidationInfo) -> int:
        scenario = info.data.get("scenario")
        return len(scenario.actions) if scenario and scenario.actions else tasks


class Message(Record):
    role: Literal["system", "user"]
    content: str


class PlanProblem(Record):
    """Something in a plan that could not be used."""

    round: int  # the first that it concerns
    message: str


class EpisodeTip(Record):
    id: str
    content: str
    # An action of a catalogue has none of these three.
    priority: int | None = _left_out_if_none()
    is_overdue: bool | None = _left_out_if_none()
    age_days: float | None = _left_out_if_none()
    features: Declared = {}


class EpisodeRound(Record):
    """One round. A no-op has no position, tip, action or dwell."""

    round: int
    hour: int
    day_of_week: int
    features: Declared = {}  # of the moment and the user
    requested: int | None  # what the plan said, before clamping
    position: int | None
    tip: EpisodeTip | None
    action: str | None
    dwell_ms: int | None
    reward: float
    reward_terms: dict[str, float]  # they add up to `reward`
    running_total: float
    clamped: bool
    no_op: bool


class Episode(Record):
    """One user for a fixed number of rounds. One that failed was not played, and has no numbers."""

    seed: int
    sample: int = 0
    failure: str | None = None
    complete: bool = False
    goal_met: bool = False
    goal_threshold: float
    total_reward: float | None = None
    earned_reward: float | None = None  # from the user's reactions alone, without the charges for no-ops
    final_score: float | None = None
    messages: tuple[Message, ...] = ()
    completion: str | None = None
    plan: tuple[int | None, ...] | None = None  # one item for each round; None is a no-op
    problems: tuple[PlanProblem, ...] = ()
    steps: tuple[EpisodeRound, ...] = ()

    @property
    def failed(self) -> bool:
        return self.failure is not None
