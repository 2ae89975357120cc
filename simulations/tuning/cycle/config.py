"""A cycle's frozen config, and the users that it may meet."""

from enum import IntEnum
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from policies.algorithms.arrays import Ints
from policies.algorithms.catalog import PolicySpec
from simulations.engine import ENGINE_VERSION
from simulations.engine.world import World
from simulations.rollouts.records import EpisodeSettings

MAX_USERS = 100_000
MAX_SAMPLES = 32
MAX_EDITS = 8
# Every training episode's tasks and picks are in memory at once.
MAX_TRAINING_ENTRIES = 50_000_000
# The indexes kept for each set of users. The first such range is left to ordinary runs.
_RANGE = 1 << 24


class UserSet(IntEnum):
    TRAINING = 0
    VALIDATION = 1
    REPORT = 2


class CycleConfig(EpisodeSettings):
    format: Literal[1] = 1
    policy: PolicySpec
    seed: int = Field(default=42, ge=0)
    # Cycles of one seed share no user if their blocks differ.
    block: int = Field(default=0, ge=0, lt=1 << 31)
    n_training_users: int = Field(default=8000, ge=1, le=MAX_USERS)
    n_validation_users: int = Field(default=4000, ge=2, le=MAX_USERS)
    n_report_users: int = Field(default=4000, ge=2, le=MAX_USERS)
    n_samples: int = Field(default=8, ge=2, le=MAX_SAMPLES)  # K: the rollouts of each training episode
    edit_budget: int = Field(default=4, ge=1, le=MAX_EDITS)
    # Whether edits are tried on the training users first, and those that would fail the gate dropped.
    rehearse: bool = True
    report_only: bool = False
    # The most users in one piece of work. None sizes the pieces for a policy that runs in this process.
    users_per_piece: int | None = Field(default=None, ge=1)
    engine_version: int = ENGINE_VERSION

    @model_validator(mode="after")
    def _rollouts_fit_in_memory(self) -> Self:
        most = MAX_TRAINING_ENTRIES // (self.n_rounds * (self.n_samples + self.tasks_per_round))
        if self.n_training_users > most:
            raise ValueError(f"with these rounds, tasks and samples, at most {most:,} training users fit")
        return self

    @property
    def n_candidates(self) -> int:
        return self.scenario.n_candidates(self.tasks_per_round)

    def users(self, which: UserSet) -> Ints:
        size = (self.n_training_users, self.n_validation_users, self.n_report_users)[which]
        return (1 + self.block * len(UserSet) + which) * _RANGE + np.arange(size)

    def world(self, users: Ints, sample: int = 0) -> World:
        return World(self.scenario, self.seed, users, self.n_rounds, self.tasks_per_round, sample)

    def pieces(self, which: UserSet, plays: int) -> list[Ints]:
        """The set's users, in pieces that are each quick to play that many times."""
        candidates = plays * self.n_rounds * max(self.n_candidates, 8)
        size = self.users_per_piece or max(1, 2_000_000 // candidates)
        users = self.users(which)
        return [users[start : start + size] for start in range(0, len(users), size)]
