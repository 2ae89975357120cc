"""What a tuning job needs in order to use a model."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from uuid import UUID

from django.conf import settings

from oo_admin.llm.client import Asker
from oo_admin.model_spec import ModelSpec
from simulations.tuning.by_model.proposer import ModelProposer
from simulations.tuning.by_model.subject import ModelSubject
from simulations.tuning.cycle.config import CycleConfig
from simulations.tuning.cycle.interfaces import Proposer, Subject
from simulations.tuning.cycle.rule_subject import RuleSubject


@contextmanager
def model_parts(
    config: CycleConfig, model: ModelSpec, job_id: UUID, check: Callable[[], None]
) -> Iterator[tuple[Subject, Proposer]]:
    """`model` proposes, and also plays if the policy is a model. Use it outside any transaction.

    `check` is called often while calls are under way, and may raise to stop them.
    """

    def on_progress(share: float) -> None:
        check()

    with Asker(model, job_id) as asker:
        subject: Subject = (
            ModelSubject(config, asker, on_progress)
            if config.policy.is_model
            else RuleSubject(config.policy, features=config.scenario.feature_list)
        )
        yield subject, ModelProposer(config, asker, on_progress)


def sizes_for_a_model() -> dict[str, Any]:
    """Defaults for the `CycleConfig` of a model as the policy, where every episode is a call."""
    return {
        "n_training_users": 12,
        "n_samples": 4,
        "n_validation_users": 60,
        "n_report_users": 60,
        "users_per_piece": settings.OO_LLM_CONCURRENCY,
        "rehearse": False,
    }


def most_calls(config: CycleConfig) -> int:
    """For a cycle whose proposer is a model, retries aside. A model as the policy does not rehearse."""
    if not config.policy.is_model:
        return 1
    rollouts = config.n_training_users * config.n_samples
    return rollouts + 1 + config.edit_budget + 2 * (config.n_validation_users + config.n_report_users)
