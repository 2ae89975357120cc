"""Real evaluations of a real command, made in the test's own process. They need the database."""

from oo_admin.jobs.execution import execute_here
from oo_admin.model_spec import ModelSpec
from simulations.rollouts.models import Evaluation
from simulations.rollouts.records import EpisodeSettings
from simulations.rollouts.services import start_evaluation
from simulations.scenarios.shipped import shipped_scenarios

PLANNER = "echo '[0, 1, 2]'"


def unfinished_evaluation(command=PLANNER, seeds=(0,), label=""):
    """Of three rounds."""
    settings = EpisodeSettings(scenario=shipped_scenarios()["default"], n_rounds=3)
    model = ModelSpec(backend="command", command=command)
    return start_evaluation(settings, seeds, model, label, here=True)


def finished_evaluation(*arguments, **fields):
    evaluation = unfinished_evaluation(*arguments, **fields)
    execute_here(evaluation.job)
    return Evaluation.objects.select_related("job").get(pk=evaluation.pk)
