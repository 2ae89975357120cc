"""What a trial's sums support, in one sentence and its caveats."""

from dataclasses import dataclass
from operator import attrgetter

from oo_admin.figures import number, percent, signed
from policies.algorithms.rewards import RewardTable
from simulations.records.result import Outcome
from simulations.trials import sequence
from simulations.trials.records import SizeCheck, Sums, TrialResult

SMALLEST_EFFECT = 0.01
# The share of an arm's tips that may fail before that is a caveat, and before the trial is invalid.
_NOTABLE_FAILURES = 0.01
_TOO_MANY_FAILURES = 0.1
_FEW_FAILURES = 10
# Late rewards for this share of the tips reopen the verdict that stopped a trial.
_MANY_LATE = 0.01
PRACTICE = "This is a practice trial: its users are simulated, so it says nothing about real people."


@dataclass(frozen=True)
class Names:
    challenger: str
    control: str


@dataclass(frozen=True)
class _Finding:
    outcome: Outcome
    sentence: str
    users_needed: int | None = None


def reach_verdict(
    sums: Sums, names: Names, *, practice: bool = False, at_end: TrialResult | None = None
) -> TrialResult:
    """`at_end` is what was known when the trial ended, if it has."""
    sizes = sequence.check_sizes(sums.cohorts)
    reward = sequence.contrast(sums.cohorts, attrgetter("reward"))
    interval = _interval(reward, sums, at_end) if reward else None
    ignored = _extra_unanswered(sums)
    if cause := _why_invalid(sums, sizes, names):
        finding = _Finding(Outcome.INVALID, f"This trial is invalid: {cause}.")
    elif reward and interval:
        finding = _compare(sums, names, reward, interval, ignored)
    else:
        sentence = (
            f"It is too early to compare {names.challenger} with {names.control}: each arm needs "
            f"{sequence.MIN_USERS} users with a counted tip."
        )
        finding = _Finding(Outcome.INCONCLUSIVE, sentence, sequence.users_to_begin(sums.cohorts))
    valid = finding.outcome is not Outcome.INVALID
    return TrialResult(
        outcome=finding.outcome,
        difference=reward.difference if reward and valid else None,
        interval=interval if valid else None,
        sentence=finding.sentence,
        caveats=(*[PRACTICE] * practice, *_caveats(sums, names, ignored)),
        users=sum(sequence.compared_users(sums.cohorts)),
        users_needed=finding.users_needed,
        harmful=interval is not None and interval[1] < 0,
        tips=sums.counted,
        late_rewards=sums.late,
        sizes=sizes,
    )


def _interval(reward: sequence.Contrast, sums: Sums, at_end: TrialResult | None) -> tuple[float, float]:
    """A trial is stopped as its interval leaves zero, and the last few tips could nudge it back.

    The bound that stopped it holds at every look, so it stands unless later rewards speak against it.
    """
    low, high = reward.interval
    if at_end and at_end.harmful and at_end.interval:
        same_rewards = sums.late - at_end.late_rewards <= _MANY_LATE * at_end.tips
        if same_rewards and reward.difference < at_end.interval[1]:
            return low, min(high, at_end.interval[1])
    return low, high


def _extra_unanswered(sums: Sums) -> float:
    """By how much the challenger's unanswered share is above the control's, if it measurably is."""
    found = sequence.contrast(sums.cohorts, attrgetter("unanswered"))
    return found.difference if found and found.interval[0] > 0 else 0


def _why_invalid(sums: Sums, sizes: SizeCheck, names: Names) -> str:
    if not sizes.passed:
        return (
            f"the arms' sizes do not fit the split. {sizes.in_challenger_arm:,} of {sizes.users:,} users "
            f"began with {names.challenger}, where about {sizes.expected:,.0f} should have, so users are "
            "being lost from one arm or their ids are not independent of it"
        )
    for name, arm in ((names.challenger, sums.challenger), (names.control, sums.control)):
        if arm.failures >= max(_FEW_FAILURES, _TOO_MANY_FAILURES * arm.served):
            return (
                f"{name} failed for {percent(arm.failure_share)} of its tips, so its arm measures the "
                "fallback as well"
            )
    return ""


def _compare(
    sums: Sums, names: Names, reward: sequence.Contrast, interval: tuple[float, float], ignored: float
) -> _Finding:
    (low, high), new, old = interval, names.challenger, names.control
    if not sums.control.answered + sums.challenger.answered:
        sentence = (
            f"No tip has had a reward, so nothing compares {new} with {old}. Check that clients send them."
        )
        return _Finding(Outcome.INCONCLUSIVE, sentence)
    if low > 0 >= low + ignored * RewardTable().dismiss:
        sentence = (
            f"{new} is ahead of {old} by {number(reward.difference)} reward per tip, but it is ignored more "
            "often, and would have no clear lead if those tips had been dismissed."
        )
        return _Finding(Outcome.INCONCLUSIVE, sentence)
    if low > 0 or high < 0:
        outcome = Outcome.BETTER if low > 0 else Outcome.WORSE
        nearest, farthest = sorted(map(abs, interval))
        sentence = (
            f"{new} is {outcome} than {old} by {number(abs(reward.difference))} reward per tip "
            f"(between {number(nearest)} and {number(farthest)})."
        )
        return _Finding(outcome, sentence)
    if max(-low, high) <= SMALLEST_EFFECT:
        sentence = f"{new} is equivalent to {old}: they differ by at most {SMALLEST_EFFECT} reward per tip."
        return _Finding(Outcome.EQUIVALENT, sentence)
    sentence = (
        f"This trial cannot tell whether {new} is better than {old}: the difference could be anywhere "
        f"from {signed(low)} to {signed(high)} reward per tip."
    )
    decisive = max(abs(reward.difference), SMALLEST_EFFECT - abs(reward.difference))
    return _Finding(Outcome.INCONCLUSIVE, sentence, sequence.users_to_narrow(reward, decisive, sums.share))


def _caveats(sums: Sums, names: Names, ignored: float) -> list[str]:
    caveats = [
        f"{name} failed for {arm.failures:,} of its {arm.served:,} tips. A fallback answered those, and "
        f"their rewards are counted for {name}."
        for name, arm in ((names.challenger, sums.challenger), (names.control, sums.control))
        if arm.failures > _NOTABLE_FAILURES * arm.served
    ]
    if sums.failing_since:
        caveats.append(f"Many of the latest tips of {names.challenger} failed.")
    if ignored:
        caveats.append(
            f"{names.challenger} is ignored more often than {names.control}: its unanswered share is "
            f"{number(100 * ignored, 1)} points higher."
        )
    return caveats
