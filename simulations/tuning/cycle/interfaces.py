"""The two things that a cycle is given: what it tunes, and what proposes the edits."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from policies.algorithms.arrays import Bools, Floats, Ints
from policies.algorithms.feature_list import Feature
from policies.algorithms.interface import Policy
from policies.algorithms.situation import Situation
from simulations.engine.world import World
from simulations.tuning.cycle.records import Contrast, Playbook, Proposal
from simulations.tuning.cycle.replay import part_of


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
    # What the first attempts met, with all the rounds side by side, as if each decision were a user's.
    # The other attempts met the same, unless users remember.
    decisions: Situation
    picks: tuple[Situation, ...]  # [sample]: the decisions as it met them, each with only its pick
    position: Ints  # [sample, round, episode]
    reward: Floats  # [sample, round, episode]; NaN where the decision failed, or there was no tip
    features: Mapping[str, Feature]  # the scenario's whole list
    users_remember: bool

    def situation(self, round_: int) -> Situation:
        n_episodes = len(self.persona)
        return part_of(self.decisions, slice(round_ * n_episodes, (round_ + 1) * n_episodes))

    def of_picks(self, value: Callable[[Situation], Ints]) -> Ints:
        """Something of each pick, or of its moment: [sample, decision]."""
        return np.vstack([value(each) for each in self.picks])

    def contrasted_picks(self) -> tuple[Bools, Floats]:
        """Whether each pick was judged, and its reward above the round's mean attempt, or else 0.

        Both are [sample, decision].
        """
        reward = self.reward.reshape(len(self.reward), -1)
        judged = ~np.isnan(reward)
        mean = np.nansum(reward, axis=0) / np.maximum(judged.sum(axis=0), 1)
        return judged, np.nan_to_num(reward - mean)


class Proposer(Protocol):
    def propose(self, evidence: ContrastedEpisodes) -> Proposal: ...
