"""What a night found. It holds all that later nights and the history need, so old runs can be deleted."""

from enum import StrEnum
from typing import Literal

from oo_admin.record import LenientRecord
from simulations.records.config import audience
from simulations.records.result import Difference, Interval, Outcome, standing_of


class Fault(StrEnum):
    POLICY = "policy"
    SCHEDULE = "schedule"
    MACHINERY = "machinery"


class Setup(LenientRecord):
    baseline: str
    baseline_rules: tuple[str, ...] = ()
    scenario: str  # a digest
    n_users: int
    n_rounds: int
    tasks_per_round: int
    engine_version: int
    history_rounds: int = 0

    @property
    def world(self) -> tuple[object, ...]:
        """What must be the same for two nights' means to be comparable."""
        # What every policy learns from a history depends on who picked its tips.
        history = (self.history_rounds, self.baseline) if self.history_rounds else None
        return self.scenario, self.n_rounds, self.tasks_per_round, self.engine_version, history

    @property
    def audience(self) -> str:
        return audience(self.history_rounds, self.n_rounds)


class CanaryTrace(LenientRecord):
    """A policy on the fixed seed."""

    users: int
    digest: str = ""  # of a local policy's rewards
    rewards: tuple[float | None, ...] = ()  # a remote policy's, by user
    stayed: tuple[float | None, ...] = ()  # likewise, 1 or 0, where users can leave


class PersonaReading(LenientRecord):
    """A challenger's difference from the baseline among one persona's users."""

    users: int
    mean: float
    standard_error: float | None


class PooledEffect(LenientRecord):
    """The same, over several nights."""

    persona: str
    nights: int
    mean: float
    interval: Interval

    @property
    def is_harm(self) -> bool:
        return self.interval[1] < 0


class Departures(LenientRecord):
    """One persona's users under both a challenger and the baseline."""

    users: int
    kept: int  # stayed only under the challenger
    lost: int  # stayed only under the baseline
    # The sums of each user's difference in rounds stayed, and of its square. Older nights have none.
    stay: tuple[int, int] | None = None


class PooledRetention(Difference):
    """A challenger's retention less the baseline's, over several nights."""

    persona: str | None  # None for all users
    nights: int


class Staying(LenientRecord):
    """The share of a policy's users who are there at the end, of all who began the history."""

    users: int
    share: float
    # Against earlier nights.
    usual: float | None = None
    detectable: float | None = None
    in_regression: bool = False


class Reading(LenientRecord):
    """One policy on one night."""

    name: str
    settings: str  # a digest
    is_remote: bool = False
    # Local, but with a history that a service picked, so even the fixed seed need not repeat its rewards.
    taught_by_service: bool = False
    can_ship: bool = True
    users: int
    mean: float  # where users can leave, each counts alike, however few tips they stayed for
    standard_error: float | None
    staying: Staying | None = None  # None where nobody can leave
    # Against the baseline.
    outcome: Outcome | None = None  # in reward alone
    difference: float | None = None
    interval: Interval | None = None
    harmed: tuple[str, ...] = ()
    personas: dict[str, PersonaReading] = {}
    weakest: PooledEffect | None = None
    retention: Difference | None = None
    departures: dict[str, Departures] = {}
    pooled_retention: PooledRetention | None = None
    streak: int = 0
    # Its reward against earlier nights.
    usual: float | None = None
    nights_compared: int = 0
    p_value: float | None = None
    detectable: float | None = None
    in_regression: bool = False
    cause: str = ""
    # What the next canary is held against. A service's is kept until a change is found.
    canary: CanaryTrace | None = None

    @property
    def standing(self) -> Outcome | None:
        return self.outcome and standing_of(self.outcome, self.retention)

    @property
    def keeps_fewer(self) -> bool:
        """Than it used to."""
        return self.staying is not None and self.staying.in_regression

    @property
    def is_down(self) -> bool:
        return self.in_regression or self.keeps_fewer


class Noise(LenientRecord):
    difference: float
    interval: Interval | None


class NightChange(LenientRecord):
    kind: Literal["baseline", "size", "history", "scenario", "engine", "settings", "service", "code"]
    text: str
    policy: str | None = None  # None if it bears on all
    rose: bool = False  # a service that now does better, which explains no fall


class Findings(LenientRecord):
    headline: str
    fault: Fault | None = None  # then nothing was measured
    verdict: str = ""  # without its audience, which `setup` has
    caveats: tuple[str, ...] = ()  # as the night closed
    setup: Setup | None = None
    readings: tuple[Reading, ...] = ()
    noise: Noise | None = None
    changes: tuple[NightChange, ...] = ()
    regressed: tuple[str, ...] = ()  # since this night
    recovered: tuple[str, ...] = ()
    recommended: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    # Closed after a later night. It is shown, but no other night is held against it.
    late: bool = False

    def reading(self, name: str) -> Reading | None:
        return next((reading for reading in self.readings if reading.name == name), None)

    @property
    def in_regression(self) -> list[Reading]:
        return [reading for reading in self.readings if reading.is_down]
