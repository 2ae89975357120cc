"""The statistics of a trial, which hold however often they are looked at.

The interval is an asymptotic confidence sequence (Waudby-Smith and others, 2024, "Time-uniform central limit
theory and asymptotic confidence sequences") with Robbins's normal mixture as its boundary. It is not exact:
a reward so rare and so large that no user has had it yet is beyond any interval.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from simulations.trials.records import Cohort, Group, Moments, SizeCheck

# The promise is 5%. The theory is for values that stay put, and a user's mean does not: it is noisy at first
# and then settles. With the boundary at 5%, simulated trials used all of that, so it is drawn with a margin.
_ALPHA = 0.02
MIN_USERS = 30
# The boundary is tightest when the clock reads about ten times this.
_TUNING = 100
# A sound split fails the check in one trial of this many.
_SIZE_ODDS = 1000
_SIZE_PRIOR_USERS = 50
# A share may be so small that the users it needs would overflow.
_EVERYONE = 10**10


@dataclass(frozen=True)
class Contrast:
    """The challenger's mean minus the control's."""

    difference: float
    standard_error: float
    # The one sample that would be as precise, in users and in tips.
    effective_users: float
    effective_tips: float

    def radius(self, growth: float = 1) -> float:
        """Half the interval's width, with `growth` times the users.

        The boundary's clock counts tips. A user's mean moves with each tip, so even a trial that gains no
        users gets new chances to cross, which a clock of users would not pay for.
        """
        clock = self.effective_tips * growth / _TUNING
        boundary = math.sqrt((1 + 1 / clock) * math.log((1 + clock) / _ALPHA**2))
        return boundary * self.standard_error / math.sqrt(growth)

    @property
    def interval(self) -> tuple[float, float]:
        return self.difference - self.radius(), self.difference + self.radius()


def contrast(cohorts: Sequence[Cohort], measure: Callable[[Group], Moments]) -> Contrast | None:
    """Arms are compared within each cohort, so that a change of share cannot pass for an effect.

    None until each arm has `MIN_USERS`.
    """
    if min(compared_users(cohorts)) < MIN_USERS:
        return None
    weights = difference = variance = tips = 0.0
    for cohort in _comparable(cohorts):
        old, new = cohort.control, cohort.challenger
        before, after, users = measure(old), measure(new), old.users + new.users
        weight = old.users * new.users / users
        both = Moments(before.total + after.total, before.squares + after.squares)
        # With skewed rewards either can be far too small: the first if the small arm has met no outlier
        # yet, and the second if it has.
        apart = _variance(before, old.users) / old.users + _variance(after, new.users) / new.users
        pooled = _variance(both, users) / weight
        weights += weight
        difference += weight * (after.total / new.users - before.total / old.users)
        variance += weight**2 * max(apart, pooled)
        tips += weight * (old.tips + new.tips) / users
    return Contrast(difference / weights, math.sqrt(variance) / weights, weights, tips)


def compared_users(cohorts: Sequence[Cohort]) -> tuple[int, int]:
    """In the control's arm, and in the challenger's."""
    usable = _comparable(cohorts)
    return sum(each.control.users for each in usable), sum(each.challenger.users for each in usable)


def users_to_begin(cohorts: Sequence[Cohort]) -> int:
    """How many new users should bring both arms to `MIN_USERS`."""
    (control, challenger), share = compared_users(cohorts), cohorts[-1].share
    users = max((MIN_USERS - control) / (1 - share), (MIN_USERS - challenger) / share)
    return math.ceil(min(users, _EVERYONE))


def users_to_narrow(found: Contrast, radius: float, share: float) -> int:
    """How many new users, as active as those so far, bring the interval to this radius. To two digits."""
    growth = 1.0
    # The radius goes nearly as one over the square root, so this settles in a few steps.
    for _ in range(6):
        growth *= (found.radius(growth) / radius) ** 2
    users = max(1, math.ceil((growth - 1) * found.effective_users / (share * (1 - share))))
    return round(users, 2 - len(str(users)))


def check_sizes(cohorts: Sequence[Cohort]) -> SizeCheck:
    """A beta-binomial likelihood ratio against each cohort's share. Ville's inequality bounds every look."""
    log_ratio = 0.0
    for cohort in cohorts:
        share, hits, misses = cohort.share, cohort.challenger.entered, cohort.control.entered
        a, b = 1 + _SIZE_PRIOR_USERS * share, 1 + _SIZE_PRIOR_USERS * (1 - share)
        log_ratio += _log_beta(a + hits, b + misses) - _log_beta(a, b)
        log_ratio -= hits * math.log(share) + misses * math.log1p(-share)
    entered = [each.control.entered + each.challenger.entered for each in cohorts]
    return SizeCheck(
        users=sum(entered),
        in_challenger_arm=sum(each.challenger.entered for each in cohorts),
        expected=sum(each.share * users for each, users in zip(cohorts, entered, strict=True)),
        passed=log_ratio < math.log(_SIZE_ODDS),
    )


def _comparable(cohorts: Sequence[Cohort]) -> list[Cohort]:
    return [cohort for cohort in cohorts if cohort.control.users and cohort.challenger.users]


def _variance(moments: Moments, users: int) -> float:
    """As if one more user were a whole reward away, since users who all agree may do so by luck."""
    return (max(moments.squares - moments.total**2 / users, 0) + 1) / max(users - 1, 1)


def _log_beta(a: float, b: float) -> float:
    return math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
