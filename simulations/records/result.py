"""A run's stored result. Rewards are per tip unless a name says otherwise."""

from enum import StrEnum

from pydantic import Field

from oo_admin.record import LenientRecord

Interval = tuple[float, float]

# A user meets the goal when their share of done tips is above this.
GOAL_THRESHOLD = 0.5


class Outcome(StrEnum):
    BETTER = "better"
    WORSE = "worse"
    EQUIVALENT = "equivalent"
    INCONCLUSIVE = "inconclusive"
    INVALID = "invalid"
    # Never a comparison's `outcome`, which is about reward alone. See its `standing`.
    LOSES_USERS = "loses users"


class Measured(LenientRecord):
    mean: float
    interval: Interval | None

    @property
    def is_below_zero(self) -> bool:
        return self.interval is not None and self.interval[1] < 0


class Difference(Measured):
    # Beside a difference in retention where most users leave: the difference in the rounds that they stay.
    # In a long run everybody leaves under both policies, and only this shows that one drives them away.
    stay: Measured | None = Field(default=None, exclude_if=lambda stay: stay is None)

    @property
    def is_loss(self) -> bool:
        return self.is_below_zero or (self.stay is not None and self.stay.is_below_zero)


def standing_of(outcome: Outcome, retention: Difference | None) -> Outcome:
    """The outcome in reward, unless the guardrail overrules it."""
    is_overruled = retention is not None and retention.is_loss and outcome is not Outcome.WORSE
    return Outcome.LOSES_USERS if is_overruled else outcome


class PersonaEffect(LenientRecord):
    """A challenger against the baseline, among one persona's users."""

    persona: str
    users: int
    reward: Difference
    dismiss_rate: Difference
    retention: Difference | None = None  # None where nobody can leave

    @property
    def harmed(self) -> bool:
        return self.reward.is_loss or self.loses_users

    @property
    def loses_users(self) -> bool:
        return self.retention is not None and self.retention.is_loss

    @property
    def helped(self) -> bool:
        return self.reward.interval is not None and self.reward.interval[0] > 0

    @property
    def dismisses_more(self) -> bool:
        return self.dismiss_rate.interval is not None and self.dismiss_rate.interval[0] > 0


class Comparison(LenientRecord):
    challenger: str
    is_reference: bool
    outcome: Outcome
    users: int  # complete under both policies
    affected_users: int  # the others
    difference: float | None = None  # None when invalid
    interval: Interval | None = None
    standard_error: float | None = None
    p_value: float = 1.0  # corrected like the interval: under 0.05 exactly when that excludes zero
    users_needed: int | None = None
    personas: tuple[PersonaEffect, ...] = ()
    control_against: str | None = None  # for a control, the policy that it is compared with
    # The guardrail: of the share of users who are still there at the end. None where nobody can leave.
    retention: Difference | None = None

    @property
    def loses_users(self) -> bool:
        return self.retention is not None and self.retention.is_loss

    @property
    def standing(self) -> Outcome:
        """A verdict's outcome is one of these."""
        return standing_of(self.outcome, self.retention)

    @property
    def recommended(self) -> bool:
        """Whatever acts on a comparison asks this, and not whether the outcome is better."""
        return self.standing is Outcome.BETTER and not self.role

    @property
    def role(self) -> str | None:
        """What is shown in place of the outcome, for a policy that is not there to be shipped."""
        return "control" if self.control_against else "reference" if self.is_reference else None

    @property
    def harmed_personas(self) -> list[str]:
        return [effect.persona for effect in self.personas if effect.harmed]


class Verdict(LenientRecord):
    baseline: str
    level: float
    invalid: bool
    comparisons: tuple[Comparison, ...]
    sentence: str
    advice: str
    # The outcome that the sentence leads with, and the challenger that it is about.
    outcome: Outcome | None
    subject: str | None
    # Reasons to doubt it, as sentences. Whatever shows a verdict shows these too.
    caveats: tuple[str, ...] = ()


class Curve(LenientRecord):
    """Means over users, with a 95% band at each point where there are two users or more."""

    mean: tuple[float | None, ...]  # None where nobody is left to measure
    low: tuple[float | None, ...] | None
    high: tuple[float | None, ...] | None


class PersonaTotal(LenientRecord):
    persona: str
    users: int
    n_pulls: int
    total_reward: float
    retention: float | None = 1.0

    @property
    def mean_reward(self) -> float | None:
        return self.total_reward / self.n_pulls if self.n_pulls else None


class MemorySummary(LenientRecord):
    """Means over the users who were there when round 0 began."""

    tasks_done: float
    share_without_tip: float  # of the rounds that a user was there for
    # None without a backlog. The first two are of the last round.
    backlog_size: float | None
    backlog_age_days: float | None
    turned_away: float | None


class PolicySummary(LenientRecord):
    name: str
    is_reference: bool
    n_pulls: int  # decisions that got a reward
    failures: int  # the others
    total_reward: float
    mean_reward: float | None
    interval: Interval | None  # 95%
    band_counts: tuple[int, ...]
    regret: float | None
    gap_closed: float | None  # 0 is as good as random and 1 as the oracle; None where the two are equal
    personas: tuple[PersonaTotal, ...]
    curves: dict[str, Curve]  # by the names in `totals`; one that cannot be known is left out
    retention: float | None = 1.0  # None if there is nobody to count
    memory: MemorySummary | None = None


class PolicyAudit(LenientRecord):
    """Over the users for whom no decision failed. A correlation is None where either side does not vary."""

    users: int
    reached_goal: int
    done_correlation: float | None
    goal_correlation: float | None
    sample: tuple[tuple[float, float], ...]  # the first users' reward and share of done tips


class RewardAudit(LenientRecord):
    """Whether the users who earn more reward also get more done."""

    goal: float  # met by a user whose share of done tips is above it
    policies: tuple[PolicyAudit, ...]


class Result(LenientRecord):
    n_users: int
    curve_rounds: tuple[int, ...]
    policies: tuple[PolicySummary, ...]
    verdict: Verdict
    winner: str | None
    reward_audit: RewardAudit | None = None  # None while provisional, and in results stored without one

    def is_invalid(self, policy: PolicySummary) -> bool:
        """Whether its own failures left it without a comparison. Its means are then of a biased remainder."""
        comparisons = self.verdict.comparisons
        its_own = [each for each in comparisons if each.challenger == policy.name] or comparisons
        spoiled = (
            all(each.outcome is Outcome.INVALID for each in its_own) if its_own else self.verdict.invalid
        )
        return policy.failures > 0 and spoiled
