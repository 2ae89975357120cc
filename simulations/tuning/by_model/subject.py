"""A language model is the policy, and its prose is what is tuned."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass

from oo_admin.llm.client import Answer, Asker, Question, Unreadable
from policies.algorithms.arrays import Ints
from policies.algorithms.prose import prose_problem
from simulations.engine.world import World
from simulations.rollouts.plan import EpisodePlan, NoPlan, parse_plan
from simulations.rollouts.plan_policy import PlanPolicy
from simulations.rollouts.prompt import MAX_TOKENS, write_messages
from simulations.tuning.cycle.config import CycleConfig, UserSet
from simulations.tuning.cycle.exploration import Exploring
from simulations.tuning.cycle.interfaces import Player
from simulations.tuning.cycle.records import Playbook

# A model may give one plan every time. Most picks stay its own, since they are what the prose must mend.
_RANDOM_SHARE = 0.3


@dataclass(frozen=True)
class ModelSubject:
    config: CycleConfig
    asker: Asker
    on_progress: Callable[[float], None]

    @property
    def playbook(self) -> Playbook:
        return self.config.policy.prose

    def player(self, playbook: Playbook, world: World, exploring: bool) -> Player:
        """One call for each user. Where it fails, so does every decision for that user."""
        answers = self._ask(playbook, world.users, world.sample)
        no_plan = (None,) * world.n_rounds
        policy = PlanPolicy(*(each.value.positions if each.value else no_plan for each in answers))
        texts = tuple(each.text for each in answers)
        return Player(Exploring(policy, _RANDOM_SHARE) if exploring else policy, texts)

    def refusal(self, rule: str, others: Playbook) -> str | None:
        return prose_problem(rule, others) or self._failed_trial((*others, rule))

    def _failed_trial(self, playbook: Playbook) -> str | None:
        [answer] = self._ask(playbook, self.config.users(UserSet.TRAINING)[:1], sample=0)
        if failure := answer.failure:
            kind = failure.kind.label.lower()
            return f"With it, the answer on a trial episode could not be used ({kind}). {failure.message}"
        assert answer.value
        problems = [each.message for each in answer.value.problems] + [
            f"Round {round_}: there is no position {position}."
            for round_, position in enumerate(answer.value.positions)
            if position not in range(self.config.tasks_per_round)
        ]
        return f"It breaks the answer's format on a trial episode. {problems[0]}" if problems else None

    def _ask(self, playbook: Playbook, users: Ints, sample: int) -> list[Answer[EpisodePlan]]:
        settings = self.config.model_copy(update={"policy": self.config.policy.with_lines(playbook)})
        questions = []
        for user in users.reshape(-1, 1):
            world = settings.world(user)
            situations = [world.scene(round_).situation for round_ in range(world.n_rounds)]
            system, prompt = write_messages(settings, situations)
            # A script that seeds itself differs between samples, but not between the playbooks compared.
            env = {"OO_SEED": str(zlib.crc32(f"{world.seed} {user[0]} {sample}".encode()))}
            questions.append(Question(system.content, prompt.content, sample, env=env, max_tokens=MAX_TOKENS))
        return self.asker.ask(questions, self._whole_plan, self.on_progress)

    def _whole_plan(self, text: str) -> EpisodePlan:
        try:
            plan = parse_plan(text, self.config.n_rounds)
        except NoPlan as error:
            raise Unreadable(str(error)) from None
        if None in plan.positions:
            raise Unreadable(plan.problems[0].message)
        return plan
