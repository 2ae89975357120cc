"""The two features that follow from a user's own past tips. The engine and serving both keep them so."""

from collections.abc import Mapping
from typing import TypeVar

from policies.algorithms.arrays import Floats
from policies.algorithms.feature_list import Feature
from policies.algorithms.interface import Policy

TIMES_SHOWN, FATIGUE = "times_shown", "fatigue"
MOST_TIMES_SHOWN = 5
FATIGUE_KEPT = 0.9

MEMORY_FEATURES = {
    FATIGUE: Feature(
        of="context",
        low=0,
        high=1,
        description="From 0 to 1: how many of the user's latest tips they dismissed.",
    ),
    TIMES_SHOWN: Feature(
        of="task",
        low=0,
        high=MOST_TIMES_SHOWN,
        description=f"How often the user was shown this task before, up to {MOST_TIMES_SHOWN}.",
    ),
}

Amount = TypeVar("Amount", float, Floats)


def fatigue_after(fatigue: Amount, dismissed: Amount) -> Amount:
    """After one more tip. `dismissed` is 1 or 0.

    >>> round(fatigue_after(fatigue_after(0.0, 1.0), 0.0), 9)
    0.09
    """
    return FATIGUE_KEPT * fatigue + 0.1 * dismissed


class Recalling:
    """Marks a policy that reads them, so that a simulation keeps them even if its users remember nothing."""

    def __init__(self, policy: Policy) -> None:
        self.start, self.choose, self.learn = policy.start, policy.choose, policy.learn


def is_memory(name: str, feature: Feature) -> bool:
    """A team's own feature of the same name is not: it is drawn or sent like any other."""
    return MEMORY_FEATURES.get(name) == feature


def without_memory(features: Mapping[str, Feature]) -> dict[str, Feature]:
    return {name: feature for name, feature in features.items() if not is_memory(name, feature)}
