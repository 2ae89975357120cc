"""A test that fails when a policy gets worse. Copy it beside your own policy.

pytest examples/test_policy_gate.py
"""

from collections import defaultdict
from statistics import fmean

from simulations import PerUser, compare

# The loss that does not matter, in reward per tip.
TOLERANCE = 0.01


class FavouritePriority:
    """Shows a task of the priority that this user has rewarded most."""

    def __init__(self):
        self.rewards = defaultdict(lambda: [1.0])

    def choose(self, context, candidates):
        return max(candidates, key=lambda each: fmean(self.rewards[each["features"]["priority"]]))["id"]

    def learn(self, context, candidate, reward):
        self.rewards[candidate["features"]["priority"]].append(reward)


def assert_no_worse(factory, baseline, n_users=400):
    """The whole interval must be above the tolerance, so a study that is too small fails too."""
    result = compare([baseline, PerUser("ours", factory)], n_users=n_users, n_rounds=30, seed=1)
    low, _ = result.verdict["comparisons"]["ours"]["interval"]
    assert low > -TOLERANCE, result


def test_our_policy_is_no_worse_than_the_baseline():
    assert_no_worse(FavouritePriority, baseline="random")
