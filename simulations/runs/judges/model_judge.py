"""The judge that asks a model or a command."""

import hashlib
from collections.abc import Callable

import numpy as np

from oo_admin.llm.client import Asker, Question
from policies.algorithms.arrays import Bools, Ints
from simulations.engine.judge import Reactions
from simulations.engine.rule_judge import RuleJudge
from simulations.engine.world import Scene, World
from simulations.runs.judges.prompt import SCHEMA, SYSTEM, as_reason, prompt_for, read_judgment
from simulations.runs.judges.recording import Recording, reason_key
from simulations.runs.judges.situations import case_batch

_MOST_TOKENS = 2000


class ModelJudge(Recording):
    def __init__(self, world: World, asker: Asker, check: Callable[[], None]) -> None:
        """`check` is called while answers are awaited, and raises to stop the wait."""
        super().__init__(len(world.scenario.personas))
        self._world, self._asker, self._check = world, asker, check
        self._rule_judge = RuleJudge(world)

    def expected_rewards(self, scene: Scene) -> None:
        return None

    def react(self, scene: Scene, position: Ints, wanted: Bools) -> Reactions:
        batch = case_batch(self._world, scene, position, wanted)
        prompts = [prompt_for(case, self._world.scenario.declared) for case in batch.cases]
        questions = [
            Question(SYSTEM, prompt, self._sample(user, scene), SCHEMA, max_tokens=_MOST_TOKENS)
            for prompt, user in zip(prompts, batch.users, strict=True)
        ]
        answers = self._asker.ask(questions, read_judgment, on_progress=lambda share: self._check())
        reactions = batch.reactions(
            [(each.value.action, each.value.dwell_ms) if each.value else None for each in answers]
        )
        if scene.round < 0:
            # The history has no events for reasons to explain.
            return reactions

        for policy, column in np.argwhere(wanted).tolist():
            answer = answers[batch.case_of[policy, column]]
            key = reason_key(self._world.users[column], scene.round, policy)
            if answer.failure:
                self.reasons[key] = as_reason(answer.failure.message)
            elif answer.value:
                self.reasons[key] = answer.value.reason
        self._compare(scene, position, batch.case_of, reactions)
        return reactions

    def _sample(self, user: int, scene: Scene) -> int:
        """Users who shared a cached answer would not be independent, and intervals would be too narrow."""
        address = f"{self._world.seed} {user} {self._world.rounds_before(scene.round)}".encode()
        return int.from_bytes(hashlib.blake2b(address, digest_size=6).digest())

    def _compare(self, scene: Scene, position: Ints, case_of: Ints, reactions: Reactions) -> None:
        by_rule = self._rule_judge.react(scene, position, reactions.ok).action
        one_of_each = {case_of[policy, user]: (policy, user) for policy, user in np.argwhere(reactions.ok)}
        for policy, user in one_of_each.values():
            forecast, tip = self._rule_judge.forecast(scene.of(policy)), (position[policy, user], user)
            done, snooze = float(forecast.done[tip]), float(forecast.snooze[tip])
            chances = np.array([1 - done - snooze, snooze, done])
            persona = self._world.personas[user]
            self.agreement.count(persona, by_rule[policy, user], reactions.action[policy, user], chances)
