"""The one interface of judges."""

from dataclasses import dataclass
from typing import Protocol

from policies.algorithms.arrays import Bools, Floats, Ints
from simulations.engine.world import Scene


@dataclass(frozen=True)
class Reactions:
    """Each field is [policy, user]."""

    action: Ints
    dwell_ms: Ints
    ok: Bools  # where false, there is no judgment and the other fields mean nothing


class Judge(Protocol):
    def react(self, scene: Scene, position: Ints, wanted: Bools) -> Reactions:
        """Judge the `wanted` picks [policy, user]. The same pick must get the same reaction."""

    def expected_rewards(self, scene: Scene) -> Floats | None:
        """[candidate, user], or None from a judge that cannot say."""
