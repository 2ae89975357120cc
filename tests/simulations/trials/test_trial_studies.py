"""How often the verdict of a trial is wrong, and how soon it finds harm. `-rP` shows the figures."""

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache

import numpy as np
import pytest

from simulations.records.result import Outcome
from simulations.trials.records import Cohort, Group, Moments, Sums
from simulations.trials.verdict import Names, reach_verdict
from tests.harness.engine import config_of, played, rewards_of

pytestmark = pytest.mark.study

SEED = 20261226
LOOKS, TRIALS = 200, 400
NAMES, WHEN = Names("new", "old"), datetime(2026, 1, 1, tzinfo=UTC)


@cache
def simulated():
    """[round, user]: what the simulator's users give the first active policy."""
    config = config_of("egreedy-v1", n_users=5000, n_rounds=LOOKS, seed=SEED)
    return rewards_of(played(config))[0]


def as_simulated(rng, user, nth, _look):
    """Each user is one of the simulator's, and goes through its rounds."""
    return simulated()[nth % LOOKS, rng.integers(5000, size=user.max() + 1)[user]]


def skewed(rng, user, *_):
    return rng.lognormal(0, 1, user.max() + 1)[user] * rng.lognormal(0, 1.5, len(user))


def rare(rng, user, *_):
    return 20.0 * (rng.random(len(user)) < 0.005)


def coin(rng, user, *_):
    return rng.choice([-1.0, 1.0], len(user))


def rising(rng, user, nth, look):
    return as_simulated(rng, user, nth, look) + look / LOOKS


@dataclass(frozen=True)
class Design:
    rewards: object = as_simulated
    # The second takes over halfway.
    shares: tuple = (0.5,)
    users: int = 1500
    # The mean for a user who is there throughout, and the spread of its logarithm between users.
    tips: float = 20
    inequality: float = 0.5
    all_at_once: bool = False
    loss: float = 0


def verdicts(design, rng):
    """The product's verdict at each look."""
    users, starts = design.users, [0, LOOKS // 2][: len(design.shares)]
    arrival = np.zeros(users, int) if design.all_at_once else rng.integers(LOOKS, size=users)
    activity = design.tips * rng.lognormal(-(design.inequality**2) / 2, design.inequality, users)
    counts = 1 + rng.poisson(np.minimum(activity, 5000) * (1 - arrival / LOOKS))
    user = np.repeat(np.arange(users), counts)
    nth = np.arange(len(user)) - np.repeat(np.cumsum(counts) - counts, counts)
    look = arrival[user] + (LOOKS - arrival[user]) * nth // counts[user]
    lot, cohort = rng.random(users), np.searchsorted(starts, arrival, "right") - 1
    tried = lot < np.array(design.shares)[cohort]
    reward = design.rewards(rng, user, nth, look) - design.loss * tried[user]

    def so_far(weights):
        """[user, look]"""
        return np.bincount(user * LOOKS + look, weights, users * LOOKS).reshape(users, LOOKS).cumsum(1)

    tips = so_far(None)
    means = so_far(reward) / np.maximum(tips, 1)

    def groups(members):
        moved = np.outer(~tried[members] & (lot[members] < design.shares[-1]), np.arange(LOOKS) >= starts[-1])
        entered, kept = tips[members] > 0, means[members] * ~moved
        columns = entered, entered & ~moved, tips[members] * ~moved, kept, kept**2
        rows = zip(*(column.sum(0).tolist() for column in columns), strict=True)
        return [Group(*row[:3], Moments(*row[3:])) for row in rows]

    arms = [[groups((cohort == at) & (tried == arm)) for arm in (False, True)] for at in range(len(starts))]
    sums, all_tips = Sums(cohorts=[]), tips.sum(0).tolist()
    for now in range(LOOKS):
        # A verdict needs only the total, and that some tip was answered.
        sums.control.counted = sums.control.answered = int(all_tips[now])
        sums.cohorts = [
            Cohort(share, WHEN, old[now], new[now])
            for share, start, (old, new) in zip(design.shares, starts, arms, strict=True)
            if start <= now
        ]
        yield reach_verdict(sums, NAMES)


SAME_POLICY = {
    "as simulated": Design(),
    "skewed": Design(skewed),
    "unequal activity": Design(inequality=2),
    "a tenth": Design(shares=(0.1,)),
    "skewed, unequal and a tenth": Design(skewed, (0.1,), inequality=2),
    "rare and a tenth": Design(rare, (0.1,)),
    "raised while rewards rise": Design(rising, (0.1, 0.5)),
    "no new users": Design(coin, users=200, tips=200, all_at_once=True),
}


@pytest.mark.parametrize("name", SAME_POLICY)
def test_at_most_5_percent_of_trials_of_one_policy_against_itself_ever_call_a_result(name):
    rng = np.random.default_rng([SEED, *name.encode()])
    wrong = {Outcome.BETTER, Outcome.WORSE, Outcome.INVALID}
    calls = sum(
        any(result.outcome in wrong or result.harmful for result in verdicts(SAME_POLICY[name], rng))
        for _ in range(TRIALS)
    )
    print(f"{name}: {calls} of {TRIALS} trials")
    assert calls <= 0.05 * TRIALS


def test_a_loss_of_a_tenth_is_stopped_within_a_median_of_1000_users():
    rng, design = np.random.default_rng(SEED), Design(users=4000, tips=80, loss=0.1)
    stops = [next(result for result in verdicts(design, rng) if result.harmful) for _ in range(100)]
    users = np.median([stop.users for stop in stops])
    print(
        f"a median of {users:,.0f} users, with {np.median([s.tips / s.users for s in stops]):.1f} tips each"
    )
    assert users <= 1000
