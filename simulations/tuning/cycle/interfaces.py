"""The two things that a cycle is given: what it tunes, and what proposes the edits."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from policies.algorithms.arrays import Bools, Floats, Ints
from policies.algorithms.feature_list import Feature
from policies.algorithms.interface import Policy
from policies.algorithms.situation import Situation
from simulations.engine.world import World
from simulations.records.feature_codes import Codebook
from simulations.records.tasks import Tasks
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
    features: Mapping[str, Feature]  # the scenario's whole list
    codes: Mapping[str, Ints]  # of the drawn features: [round, candidate, episode] or [round, episode]
    codebook: Codebook

    def situation(self, round_: int) -> Situation:
        codes = {name: each[round_] for name, each in self.codes.items()}
        tasks = Tasks(self.tasks[round_])
        return self.codebook.situation(self.hour[round_], self.weekday[round_], tasks, codes)

    @cached_property
    def decisions(self) -> Situation:
        """All the rounds side by side, as if each decision were a user's."""
        codes = {name: np.hstack(list(each)) for name, each in self.codes.items()}
        tasks = Tasks(np.hstack(list(self.tasks)))
        return self.codebook.situation(self.hour.ravel(), self.weekday.ravel(), tasks, codes)

    def contrasted_picks(self) -> tuple[Ints, Bools, Floats]:
        """Each pick's position, whether it was judged, and its reward above the round's mean attempt.

        All are [sample, decision]. A pick that was not judged has 0 for both.
        """
        reward = self.reward.reshape(len(self.reward), -1)
        judged = ~np.isnan(reward)
        mean = np.nansum(reward, axis=0) / np.maximum(judged.sum(axis=0), 1)
        return self.position.reshape(reward.shape) * judged, judged, np.nan_to_num(reward - mean)


class Proposer(Protocol):
    def propose(self, evidence: ContrastedEpisodes) -> Proposal: ...
