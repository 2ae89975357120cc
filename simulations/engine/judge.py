"""The one interface of judges."""

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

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
        """Judge the `wanted` picks [policy, user]. Each policy picked in `scene.of(policy)`.

        The same pick in the same situation must get the same reaction.
        """

    def expected_rewards(self, scene: Scene) -> Floats | None:
        """Of one policy's scene: [candidate, user], or None from a judge that cannot say."""


@runtime_checkable
class KeepsRecords(Protocol):
    """A judge with records of its own, which a simulation saves and restores with itself."""

    def save(self) -> bytes: ...

    def restore(self, saved: bytes) -> None: ...
