"""The two things that a cycle is given: what it tunes, and what proposes the edits."""

from dataclasses import dataclass
from typing import Protocol

from policies.algorithms.arrays import Floats, Ints
from policies.algorithms.interface import Policy
from simulations.engine.world import World
from simulations.tuning.cycle.records import Contrast, Playbook, Proposal


@dataclass(frozen=True)
class Player:
    policy: Policy
    answers: tuple[str, ...] = ()  # from a model: what it wrote for each user


class Subject(Protocol):
    """The thing that is tuned. The cycle plays it in the engine's loop, under the rule judge."""

    @property
    def playbook(self) -> Playbook:
        """As it stands before the cycle."""

    def player(self, playbook: Playbook, world: World, exploring: bool) -> Player:
        """A policy for the world's users. When `exploring`, it must be able to differ between samples."""

    def refusal(self, rule: str, others: Playbook) -> str | None:
        """Why the rule may not stand beside the others, in a sentence, if that is so."""


@dataclass(frozen=True)
class ContrastedEpisodes:
    """All that a proposer is told: the episodes of widest spread."""

    playbook: Playbook
    edit_budget: int
    contrasts: tuple[Contrast, ...]  # the very widest, in full
    persona: Ints  # [episode]; only for foreseeing the gate's test of harm, and never shown to a model
    hour: Ints  # [round, episode]
    weekday: Ints  # [round, episode]
    tasks: Ints  # [round, candidate, episode], as codes
    position: Ints  # [sample, round, episode]
    reward: Floats  # [sample, round, episode]; NaN where the decision failed


class Proposer(Protocol):
    def propose(self, evidence: ContrastedEpisodes) -> Proposal: ...
