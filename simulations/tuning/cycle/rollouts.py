"""Rolling out the training episodes, in pieces that do not depend on each other."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from policies.algorithms.arrays import Ints, pack_arrays
from simulations.engine.loop import Simulation
from simulations.engine.rule_judge import RuleJudge
from simulations.records.arrays import unpack_arrays
from simulations.records.events import Events
from simulations.tuning.cycle.config import CycleConfig, UserSet
from simulations.tuning.cycle.interfaces import Subject

_ARRAYS = ("users", "position", "band", "gone")


@dataclass(frozen=True)
class Rollouts:
    """An episode is one user's rounds. Its samples share the times and new tasks, and differ in luck."""

    users: Ints  # [episode]
    position: Ints  # [sample, round, episode]
    band: Ints  # [sample, round, episode]
    gone: Ints  # [sample, episode]: the rounds that came after the user had left
    answers: Sequence[Sequence[str]]  # [episode, sample]; empty unless a model played

    @classmethod
    def joined(cls, pieces: Sequence[Self]) -> Self:
        arrays = {name: np.concatenate([getattr(each, name) for each in pieces], axis=-1) for name in _ARRAYS}
        return cls(**arrays, answers=[answers for each in pieces for answers in each.answers])

    def to_bytes(self) -> bytes:
        answers = np.frombuffer(json.dumps(self.answers).encode(), np.uint8)
        return pack_arrays({"answers": answers} | {name: getattr(self, name) for name in _ARRAYS})

    @classmethod
    def from_bytes(cls, data: bytes | memoryview) -> Self:
        arrays = unpack_arrays(data)
        answers = json.loads(arrays.pop("answers").tobytes())
        # Pieces from before users could leave lack it, and hold other arrays besides.
        arrays.setdefault("gone", np.zeros_like(arrays["band"][:, 0]))
        return cls(**{name: arrays[name] for name in _ARRAYS}, answers=answers)


def n_pieces(config: CycleConfig) -> int:
    return len(config.pieces(UserSet.TRAINING, config.n_samples))


def roll_out(config: CycleConfig, subject: Subject, piece: int) -> Rollouts:
    users = config.pieces(UserSet.TRAINING, config.n_samples)[piece]
    played, answers = [], []
    # Sample 0 is kept for the rehearsal, so that it does not meet the luck that the edits were fitted to.
    for sample in range(1, config.n_samples + 1):
        world = config.world(users, sample)
        player = subject.player(subject.playbook, world, exploring=True)
        simulation = Simulation(world, RuleJudge(world), {config.policy.name: player.policy})
        simulation.advance()
        played.append(simulation.events)
        answers.append(player.answers)
    return Rollouts(
        users=users,
        position=np.concatenate([events.position for events in played]),
        band=np.concatenate([events.band for events in played]),
        gone=np.stack([_rounds_gone(events) for events in played]),
        answers=list(zip(*answers, strict=True)),
    )


def _rounds_gone(events: Events) -> Ints:
    if not events.memory:
        return np.zeros(len(events.persona), np.uint8)
    gone: Ints = (events.memory["present"][:-1, 0] == 0).sum(axis=0, dtype=np.uint8)
    return gone
