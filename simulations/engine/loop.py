"""The one loop: in each round the policies choose, the judge reacts, and the policies learn."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from policies.algorithms.arrays import Bools, Floats, Ints, pack_arrays
from policies.algorithms.interface import Choice, Policy
from policies.algorithms.memory import FATIGUE, Recalling
from policies.algorithms.situation import Situation
from simulations.engine.draws import Draws
from simulations.engine.judge import Judge, KeepsRecords, Reactions
from simulations.engine.memory import Memory
from simulations.engine.oracle import Oracle
from simulations.engine.recall import Recall
from simulations.engine.regret import regrets
from simulations.engine.rule_judge import RuleJudge
from simulations.engine.world import Scene, World
from simulations.records.arrays import unpack_arrays
from simulations.records.config import RunConfig
from simulations.records.events import MISSING, NO_TIP, Events


class Simulation:
    """Several policies in one world, for one set of users.

    `advance` plays whole rounds. Where judgments arrive later, call `choose` for a wave of rounds, and
    then `judge_and_learn` for each of them in order. Where users remember, a wave is one round.

    In the world's history, the first policy alone picks. Those rounds teach, and leave no events.
    """

    def __init__(self, world: World, judge: Judge, policies: Mapping[str, Policy | None]) -> None:
        """A policy of None stands for the oracle."""
        self.world = world
        self.judge = judge
        oracle = Oracle(lambda: self._expected)
        self.policies = [policy or oracle for policy in policies.values()]

        n_users = len(world.users)
        self.rounds_done = -world.history_rounds
        self.states = [policy.start(n_users) for policy in self.policies]
        self.memory = Memory(world, len(policies)) if world.scenario.remembers else None
        recalls = any(isinstance(policy, Recalling) for policy in self.policies)
        # For the policies that read what these users do not react to.
        self._recall = Recall(world, len(policies)) if recalls and not self.memory else None
        self.events = self._blank_events()
        # Expected reward forgone against the oracle, [policy, round, user]; NaN where the judge cannot say.
        self.regret = np.full(self.events.band.shape, np.nan, np.float32)
        # The same for picking at random, summed over rounds: [user], or [policy, user] where users remember.
        self.random_regret = np.zeros((len(policies), n_users) if self.memory else n_users)
        # Whom each policy is compared with.
        self.paired_with = [0] * len(policies)
        # The challengers that learn from the history.
        self.catching_up = list(range(1, len(policies)))
        # [policy, user]. What follows a failure in the history answers another question, so it fails too.
        self._history_failed = np.zeros((len(policies), n_users), dtype=bool)

        self._draws = [Draws(world.seed, f"policy {name}", world.users, world.sample) for name in policies]
        self._everything = np.ones((world.tasks_per_round, n_users), dtype=bool)
        self._reward_of_band = world.scenario.rewards.values
        self._expected: Floats | None = None

    def _blank_events(self) -> Events:
        world, size = self.world, (len(self.policies), self.world.n_rounds)
        if not self.memory:
            return Events.blank(*size, world.tasks_per_round, world.personas, world.features.codes(0))
        codes = self.scene(self.rounds_done).of(0).codes
        own = [
            name for name, each in codes.items() if each.ndim == 2 or name in world.scenario.memory_features
        ]
        return Events.blank_with_memory(*size, world.personas, codes, own)

    @classmethod
    def of(
        cls,
        config: RunConfig,
        users: Ints,
        remote: Mapping[str, Policy] | None = None,
        judge: Callable[[World], Judge] = RuleJudge,
    ) -> Self:
        """These users' part of a run. The caller provides the `remote` policies, and any other judge."""
        size = config.n_rounds, config.tasks_per_round
        world = World(config.scenario, config.seed, users, *size, history_rounds=config.history_rounds)
        built = remote or {}
        policies = {
            spec.name: None if spec.is_reference else built.get(spec.name) or spec.build()
            for spec in config.policies
        }
        simulation = cls(world, judge(world), policies)
        simulation.paired_with = config.paired_with
        # As in serving, a service is not told of the picks of other policies.
        simulation.catching_up = [each for each in simulation.catching_up if config.policies[each].is_local]
        return simulation

    @property
    def finished(self) -> bool:
        return self.rounds_done == self.world.n_rounds

    @property
    def progress(self) -> float:
        return self.world.rounds_before(self.rounds_done) / self.world.rounds_before(self.world.n_rounds)

    def scene(self, round_: int) -> Scene:
        """Where users remember, only the next round to be judged can be seen."""
        assert not self.memory or round_ == self.rounds_done
        return (self.memory or self.world).scene(round_)

    def _situation(self, index: int, scene: Scene) -> Situation:
        situation = scene.of(index).situation
        if self._recall and isinstance(self.policies[index], Recalling):
            values = self._recall.values(index)
            # To the digits that events and serving keep.
            values[FATIGUE] = values[FATIGUE].round(9)
            return replace(situation, features={**values, **situation.features})
        return situation

    def _move_on(self, scene: Scene, position: Ints, reactions: Reactions, picked: Bools) -> None:
        if self.memory:
            self.memory.move_on(scene, position, reactions.action, picked & reactions.ok)
        elif self._recall:
            self._recall.note(position, reactions.action, picked & reactions.ok)
        self.rounds_done = scene.round + 1

    def advance(self, n_rounds: int | None = None) -> None:
        """Play that many more rounds, or all that are left."""
        for round_ in range(self.rounds_done, self.world.n_rounds)[:n_rounds]:
            scene = self.scene(round_)
            if round_ < 0:
                self._play_history(scene)
            else:
                self.choose(scene)
                self.judge_and_learn(scene)

    def _play_history(self, scene: Scene) -> None:
        situation, choice = scene.of(0).situation, self._choice_of(0, scene)
        picked = choice.ok & situation.gets_a_tip
        position = (choice.position * picked).astype(np.uint8)
        reactions = self.judge.react(scene, position[np.newaxis], picked[np.newaxis])
        _, rewards = self._bands_and_rewards(reactions)

        def teach(index: int, ok: Bools) -> Bools:
            seen = self._situation(index, scene.of(0))
            return ok & self.policies[index].learn(self.states[index], seen, position, rewards[0], ok)

        rewarded = teach(0, picked & reactions.ok[0])
        self._history_failed[0] |= situation.gets_a_tip & ~rewarded
        for index in self.catching_up:
            self._history_failed[index] |= rewarded & ~teach(index, rewarded)
        self._move_on(scene, position[np.newaxis], reactions, picked)

    def _choice_of(self, index: int, scene: Scene) -> Choice:
        noise = self._draws[index].noise(self.world.rounds_before(scene.round))
        view, eligible = scene.of(index), self._everything
        self._expected = self.judge.expected_rewards(view)
        if view.situation.offered is not None:
            eligible = view.situation.offered.copy()
            # Every user must have a candidate. This one's pick is dropped.
            eligible[0] |= ~view.situation.gets_a_tip
        return self.policies[index].choose(self.states[index], self._situation(index, scene), eligible, noise)

    def _bands_and_rewards(self, reactions: Reactions) -> tuple[Ints, Floats]:
        bands = self.world.scenario.rewards.bands(reactions.action, reactions.dwell_ms)
        return bands, self._reward_of_band.take(bands, mode="clip")

    def choose(self, scene: Scene) -> None:
        events, now, situation = self.events, scene.round, scene.situation
        events.hour[now] = situation.hour
        events.weekday[now] = situation.weekday
        for index in range(len(self.policies)):
            choice = self._choice_of(index, scene)
            events.position[index, now] = choice.position
            events.propensity[index, now] = choice.propensity
            if not choice.ok.all():
                events.position[index, now, ~choice.ok] = MISSING
                events.propensity[index, now, ~choice.ok] = np.nan

        if self.memory:
            position = events.position[:, now]
            position[~np.stack([view.situation.gets_a_tip for view in scene.views])] = NO_TIP
            self.memory.record_picks(scene, position * (position < NO_TIP), events)
        else:
            events.tasks[now] = scene.tasks.codes
            for name, codes in scene.codes.items():
                events.features[name][now] = codes

    def judge_and_learn(self, scene: Scene) -> None:
        picked = self.events.position[:, scene.round] < NO_TIP
        position = self.events.position[:, scene.round] * picked
        self._measure_regret(scene, position)
        reactions = self.judge.react(scene, position, picked)
        self._learn(scene, position, picked, reactions)
        self._move_on(scene, position, reactions, picked)
        if self.memory:
            self.events.band[:, scene.round][self.events.position[:, scene.round] == NO_TIP] = NO_TIP
            self.events.memory["present"][scene.round] = self.memory.present

    def _learn(self, scene: Scene, position: Ints, picked: Bools, reactions: Reactions) -> None:
        bands, rewards = self._bands_and_rewards(reactions)
        for index, policy in enumerate(self.policies):
            judged = picked[index] & reactions.ok[index]
            situation = self._situation(index, scene)
            ok = policy.learn(self.states[index], situation, position[index], rewards[index], judged)
            bands[index, ~(judged & ok)] = MISSING
        bands[self._history_failed] = MISSING
        self.events.band[:, scene.round] = bands
        self.events.dwell_ms[:, scene.round] = reactions.dwell_ms

    def _measure_regret(self, scene: Scene, position: Ints) -> None:
        expected = self.judge.expected_rewards(scene.of(0))
        if expected is None:
            self.random_regret[:] = np.nan
            return
        if not scene.views:
            now = scene.round
            self.regret[:, now], by_chance, self.events.best[now] = regrets(
                expected, self._everything, position
            )
            self.random_regret += by_chance
        # Against the best of what each policy's user had waiting, and for this tip alone.
        for index, view in enumerate(scene.views):
            own = self.judge.expected_rewards(view), view.situation.offered, position[index : index + 1]
            self.regret[index, view.round], by_chance, _ = regrets(*own)
            self.random_regret[index] += by_chance

    def save(self) -> bytes:
        """All that `restore` needs to go on from here, in a simulation that was set up the same way."""
        arrays = {**self._arrays(), "rounds_done": np.array(self.rounds_done)}
        if isinstance(self.judge, KeepsRecords):
            arrays["judge"] = np.frombuffer(self.judge.save(), np.uint8)
        return pack_arrays(arrays)

    def restore(self, saved: bytes) -> None:
        arrays = unpack_arrays(saved)
        self.rounds_done = int(arrays["rounds_done"])
        for name, array in self._arrays().items():
            array[...] = arrays[name]
        if isinstance(self.judge, KeepsRecords):
            self.judge.restore(arrays["judge"].tobytes())

    def _arrays(self) -> dict[str, NDArray[Any]]:
        learned = {
            f"state {index} {name}": array
            for index, state in enumerate(self.states)
            for name, array in state.items()
        }
        arrays = {
            **self.events.arrays(),
            **learned,
            "regret": self.regret,
            "random_regret": self.random_regret,
        }
        if kept := self.memory or self._recall:
            arrays |= {f"remembered {name}": each for name, each in kept.arrays().items()}
        if self.world.history_rounds:
            arrays["history_failed"] = self._history_failed
        return arrays
