"""A wave: rounds whose tips are all picked before any of them is judged."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self
from uuid import UUID

from policies.algorithms.arrays import Bools, Ints
from policies.algorithms.rewards import Action
from simulations.engine.judge import Reactions
from simulations.engine.loop import Simulation
from simulations.engine.world import Scene, World
from simulations.records.config import RunConfig
from simulations.records.events import NO_TIP
from simulations.runs.judges.by_file.responses import Judgments
from simulations.runs.judges.situations import CaseBatch, case_batch

_REQUEST_ID = re.compile(r"([0-9a-f]{8})-w(\d{1,5})-u\d+-r\d+-t\d+", re.ASCII)


def rounds_of_waves(config: RunConfig) -> list[range]:
    size = config.judge.wave_rounds or config.n_rounds
    return [range(config.n_rounds)[first : first + size] for first in range(0, config.n_rounds, size)]


@dataclass(frozen=True)
class Stamp:
    """The start of a request's id, which ties it to one wave of one run. The tip's id follows it."""

    run: str
    wave: int  # from 1

    @classmethod
    def of(cls, run_id: UUID, wave: int) -> Self:
        return cls(run_id.hex[:8], wave)

    @classmethod
    def on(cls, request_id: str) -> Self | None:
        match = _REQUEST_ID.fullmatch(request_id)
        return cls(match[1], int(match[2])) if match else None

    def ids(self, batch: CaseBatch) -> list[str]:
        return [
            f"{self.run}-w{self.wave}-u{user}-r{case.round}-t{position}"
            for case, user, position in zip(batch.cases, batch.users, batch.positions, strict=True)
        ]


class FileJudge:
    def __init__(self, world: World, stamp: Stamp, judgments: Judgments) -> None:
        self._world = world
        self._stamp = stamp
        self._judgments = judgments

    def react(self, scene: Scene, position: Ints, wanted: Bools) -> Reactions:
        batch = case_batch(self._world, scene, position, wanted)
        given = (self._judgments[request_id] for request_id in self._stamp.ids(batch))
        return batch.reactions([(Action[each[0].upper()], each[1]) if each else None for each in given])

    def expected_rewards(self, scene: Scene) -> None:
        return None


def score(simulation: Simulation, stamp: Stamp, rounds: range) -> Iterator[dict[str, Any]]:
    """Let the policies pick in these rounds, and yield the requests."""
    for round_ in rounds:
        scene = simulation.scene(round_)
        simulation.choose(scene)
        position = simulation.events.position[:, round_]
        batch = case_batch(simulation.world, scene, position, position < NO_TIP)
        for request_id, case in zip(stamp.ids(batch), batch.cases, strict=True):
            yield {"id": request_id, **case.as_request()}
