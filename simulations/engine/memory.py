"""What users remember. It follows each policy's picks, so each policy gets its own view of a round."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from policies.algorithms.arrays import Bools, Ints, at
from policies.algorithms.memory import FATIGUE
from policies.algorithms.rewards import Action
from simulations.engine.backlog import Backlogs
from simulations.engine.leaving import Leaving
from simulations.engine.recall import Recall
from simulations.engine.world import Scene, World
from simulations.records.events import Events
from simulations.records.feature_codes import fatigue_codes
from simulations.records.tasks import Tasks, tip_number


class Memory:
    """It stands at the start of a round, whose new tasks have arrived. Arrays have the policy first."""

    def __init__(self, world: World, n_policies: int) -> None:
        self._world, scenario = world, world.scenario
        shape = n_policies, len(world.users)
        self.present = np.ones(shape, bool)
        # Who was there when the history ended.
        self.started = np.ones(len(world.users), bool)
        self._recall = Recall(world, n_policies)
        self._leaving = Leaving(world) if scenario.users_can_leave else None
        self.backlogs = Backlogs(world, scenario.backlog, n_policies) if scenario.backlog else None
        # The sum of the waiting tasks' ages in days: [policy, round, user].
        self.ages = np.zeros(
            (n_policies, world.n_rounds if self.backlogs else 0, len(world.users)), np.float32
        )
        self._names = scenario.memory_features.keys()
        if self.backlogs:
            self.backlogs.receive(0, self.present)

    def arrays(self) -> dict[str, NDArray[Any]]:
        arrays = {"present": self.present, "started": self.started, "ages": self.ages}
        arrays |= self._recall.arrays()
        return arrays | (self.backlogs.arrays() if self.backlogs else {})

    def scene(self, round_: int) -> Scene:
        world, backlogs = self._world, self.backlogs
        elapsed = world.rounds_before(round_)
        shared = world.scene(round_, n_tasks=1 if backlogs else None)
        offered = np.broadcast_to(self.present[:, np.newaxis], self._recall.times_shown.shape)
        if backlogs:
            offered = offered & backlogs.awake(elapsed)
            tasks = backlogs.tasks(elapsed)

        views = []
        # In the history every policy has the baseline's users.
        for policy in range(len(self.present) if round_ >= 0 else 1):
            own = self._recall.values(policy)
            own[FATIGUE] = fatigue_codes(own[FATIGUE])
            codes, view = shared.codes | {name: own[name] for name in self._names}, shared
            if backlogs:
                codes |= {name: each[policy].copy() for name, each in backlogs.codes.items()}
                view = replace(shared, tasks=Tasks(tasks[policy]), numbers=backlogs.numbers[policy].copy())
            situation = replace(
                world.codebook.situation(shared.situation.hour, shared.situation.weekday, view.tasks, codes),
                tip_names=partial(world.tip_names, round_, view.tasks, view.numbers),
                offered=offered[policy].copy(),
            )
            views.append(replace(view, situation=situation, codes=codes))
        return replace(shared, views=tuple(views))

    def record_picks(self, scene: Scene, position: Ints, events: Events) -> None:
        """`position` is [policy, user], and any where there is no pick."""
        now, elapsed = scene.round, self._world.rounds_before(scene.round)
        for policy, (view, pick) in enumerate(zip(scene.views, position, strict=True)):
            events.tasks[now, policy] = at(view.tasks.codes, pick)
            numbers = (
                tip_number(elapsed, pick.astype(np.uint32))
                if view.numbers is None
                else at(view.numbers, pick)
            )
            events.memory["tip"][now, policy] = numbers
            for name, codes in view.codes.items():
                if events.features[name].ndim == 3:
                    events.features[name][now, policy] = at(codes, pick) if codes.ndim == 2 else codes
                else:
                    events.features[name][now] = codes
        if self.backlogs:
            events.memory["backlog"][now], self.ages[:, now] = self.backlogs.sizes_and_ages(elapsed)

    def move_on(self, scene: Scene, position: Ints, action: Ints, shown: Bools) -> None:
        """To the next round. The arguments are [view of the scene, user]."""
        elapsed = self._world.rounds_before(scene.round)
        tips = self._recall.note(position, action, shown)
        if self._leaving:
            self.present &= ~self._leaving.after(scene, position, shown, self._recall.fatigue)
        if scene.round < 0:
            self.started[:] = self.present[0]

        if self.backlogs:
            fared = np.broadcast_to(action, self.present.shape)[tips[0], tips[2]]
            self.backlogs.settle(elapsed, tips, fared == Action.DONE.value, fared == Action.SNOOZE.value)
            if scene.round < 0:
                self.backlogs.turned_away[:] = 0
            self._recall.times_shown[self.backlogs.receive(elapsed + 1, self.present)] = 0
