"""What people do with evaluations."""

from collections.abc import Sequence

from django.conf import settings as configuration
from django.contrib.auth.models import User
from django.db import transaction

from oo_admin.errors import InvalidInput
from oo_admin.figures import number
from oo_admin.jobs.deletion import delete_work
from oo_admin.jobs.services import redo_steps, start_job
from oo_admin.model_spec import ModelSpec
from policies.algorithms.catalog import PolicySpec
from policies.selectors import available_policies
from simulations.engine import ENGINE_VERSION
from simulations.rollouts.models import Evaluation
from simulations.rollouts.records import Episode, EpisodeSettings
from simulations.runs.requests import MAX_SEED

JOB_KIND = "evaluation"
MAX_SEEDS = 1000
MAX_LABEL = 200
NOTHING_TO_ASK = (
    "Nothing was retried: it is under way, has all its answers, or was played by an older engine."
)
# Two waves of calls that each time out twice still end before a step's default deadline.
_WAVES_A_STEP = 2


def most_seeds() -> int:
    return min(MAX_SEEDS, int(configuration.OO_LLM_MAX_CALLS))


def model_policies() -> dict[str, PolicySpec]:
    """The registered language models that are not archived."""
    return {name: spec for name, spec in available_policies().items() if spec.is_model}


def start_evaluation(
    settings: EpisodeSettings,
    seeds: Sequence[int],
    model: ModelSpec,
    label: str = "",
    user: User | None = None,
    here: bool = False,
    key: str = "",
) -> Evaluation:
    """Store an evaluation and queue it. Raises `InvalidInput`.

    When a user repeats a `key`, they get the evaluation that it first started.
    """
    check_evaluation(seeds, label)
    per_step = _WAVES_A_STEP * configuration.OO_LLM_CONCURRENCY
    evaluation = Evaluation(
        label=label or (settings.policy.name if settings.policy else ""),
        frozen_settings=settings.model_dump(mode="json"),
        frozen_model=model.model_dump(mode="json"),
        seeds=list(seeds),
        seeds_per_step=per_step,
        engine_version=ENGINE_VERSION,
        model_label=model.label,
        scenario_name=settings.scenario.name,
        n_seeds=len(seeds),
        n_rounds=settings.n_rounds,
    )
    size = f"{len(seeds):,} × {settings.n_rounds:,} (seeds × rounds)"
    summary = f"{model.label}: {size}."
    return start_job(evaluation, JOB_KIND, user, key, summary, n_steps=-(-len(seeds) // per_step), here=here)


@transaction.atomic
def ask_again(evaluation: Evaluation, user: User | None) -> bool:
    """Queue the seeds of a finished evaluation that got no answer. Returns whether there were any."""
    if evaluation.engine_version != ENGINE_VERSION:
        return False
    indexes = evaluation.unanswered.values_list("index", flat=True)
    if not redo_steps(evaluation.job, {index // evaluation.seeds_per_step for index in indexes}, user):
        return False
    evaluation.unanswered.delete()
    evaluation.stored_standings = evaluation.complete_rate = evaluation.goal_rate = None
    evaluation.save()
    return True


def delete_evaluation(evaluation: Evaluation, user: User | None) -> None:
    """Raises `InvalidInput` while it is under way."""
    delete_work(evaluation, user, _summary)


def _summary(evaluation: Evaluation) -> str:
    size = f"{evaluation.n_seeds:,} × {evaluation.n_rounds:,} (seeds × rounds)"
    reward = "" if evaluation.mean_reward is None else f" Reward per tip: {number(evaluation.mean_reward)}."
    return f"{evaluation.model_label}: {size}.{reward}"


def check_evaluation(seeds: Sequence[int], label: str) -> None:
    """Raises `InvalidInput`."""
    if not 1 <= len(seeds) <= most_seeds():
        cap = "" if most_seeds() == MAX_SEEDS else " Each is a call, and OO_LLM_MAX_CALLS caps those."
        raise InvalidInput(
            {"seeds": f"An evaluation takes 1 to {most_seeds():,} seeds, not {len(seeds):,}.{cap}"}
        )
    if len(set(seeds)) < len(seeds) or not all(0 <= seed <= MAX_SEED for seed in seeds):
        raise InvalidInput({"seeds": f"Seeds must all differ, and lie between 0 and {MAX_SEED:,}."})
    if len(label) > MAX_LABEL or not " ".join(label.split()).isprintable():
        raise InvalidInput({"label": f"A label is up to {MAX_LABEL} printable characters."})


def episodes_of(evaluation: Evaluation) -> list[Episode]:
    """Those played so far, in the order of their seeds as given."""
    return [Episode.model_validate(each) for each in evaluation.episodes.values_list("record", flat=True)]


def outlines_of(evaluation: Evaluation) -> list[Episode]:
    """The same without their text and steps."""
    return [Episode.model_validate(each) for each in evaluation.episodes.values_list("outline", flat=True)]
