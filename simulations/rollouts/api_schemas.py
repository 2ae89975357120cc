"""What the API's routes for model evaluations take and give. No body names a command or an address."""

from typing import Literal, Self

from django.http import HttpRequest
from pydantic import ConfigDict, Field

from oo_admin.api.jobs import JobQuery, JobState, job_fields
from oo_admin.api.refusals import renaming
from oo_admin.api.search import SearchQuery
from oo_admin.llm.configuration import configured_command, configured_model
from oo_admin.model_spec import ModelSpec
from simulations.rollouts.conclusion import conclude
from simulations.rollouts.models import Evaluation
from simulations.rollouts.records import EpisodeSettings
from simulations.rollouts.standings import Standings
from simulations.runs.world_bodies import WorldBody
from simulations.stats.reward_audit import FEWEST_TO_TELL


class NewModelEvaluation(WorldBody):
    model_config = ConfigDict(json_schema_extra={"example": {"player": "llm", "seeds": [0, 1, 2]}})

    player: Literal["llm", "command"] = Field(description="The operator sets these up.")
    policy: str = Field(default="", description="A registered language model, which adds its playbook.")
    label: str = ""
    seeds: list[int] | None = Field(default=None, description=f"By default the first {FEWEST_TO_TELL}.")
    n_rounds: int = EpisodeSettings.model_fields["n_rounds"].default
    goal_threshold: float = EpisodeSettings.model_fields["goal_threshold"].default

    def model(self) -> ModelSpec:
        """Raises `InvalidInput`."""
        with renaming("", "player"):
            return configured_model() if self.player == "llm" else configured_command()


class ModelEvaluationState(JobState):
    label: str
    model: str
    policy: str | None
    scenario: str
    seeds: list[int]
    n_rounds: int
    tasks_per_round: int
    goal_threshold: float
    complete_rate: float | None
    goal_rate: float | None
    mean_reward: float | None = Field(description="Per tip. Null unless every episode is complete.")

    @classmethod
    def of(cls, evaluation: Evaluation, request: HttpRequest) -> Self:
        settings = evaluation.settings
        return cls(
            **job_fields(evaluation.job, request, evaluation.get_absolute_url()),
            **settings.model_dump(include={"n_rounds", "tasks_per_round", "goal_threshold"}),
            label=evaluation.label,
            model=evaluation.model_label,
            policy=settings.policy.name if settings.policy else None,
            scenario=evaluation.scenario_name,
            seeds=evaluation.seeds,
            complete_rate=evaluation.complete_rate,
            goal_rate=evaluation.goal_rate,
            mean_reward=evaluation.mean_reward,
        )


class ModelEvaluationQuery(JobQuery, SearchQuery):
    pass


class ModelEvaluationResult(Standings):
    """Rewards are per tip."""

    sentence: str
    advice: str
    n_unanswered: int = Field(description="The seeds that `ask-again` would queue.")

    @classmethod
    def of(cls, evaluation: Evaluation) -> Self:
        standings, n_unanswered = evaluation.standings, evaluation.unanswered.count()
        assert standings
        said = conclude(str(evaluation), standings, n_unanswered)
        return cls(**dict(standings), sentence=said.sentence, advice=said.advice, n_unanswered=n_unanswered)
