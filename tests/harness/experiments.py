"""Real experiments with a tiny forest, made in the test's own process. They need the database."""

import csv
import io

import numpy as np
from django.core.files.uploadedfile import SimpleUploadedFile

from oo_admin.jobs.execution import execute_here
from policies.algorithms.catalog import BUILT_IN
from simulations.experiments.calibration_work import start_calibration
from simulations.experiments.core.assignment import assign
from simulations.experiments.core.schedule import Schedule
from simulations.experiments.core.settings import GraduationRule, Settings
from simulations.experiments.model.sizes import ForestSize
from simulations.experiments.models import Experiment
from simulations.experiments.records import CalibrationConfig
from simulations.experiments.services import create_experiment, fit_results
from simulations.experiments.sources.simulated_config import METRIC, SimulatedConfig
from simulations.scenarios.shipped import shipped_scenarios

TINY = ForestSize(5, 3, 2, 5, 20)
NEVER = GraduationRule(min_lift=100)


def simulated_experiment(n_rounds=3, challenger=BUILT_IN["priority-first"], **settings):
    treatments = ("random", challenger.name)
    simulation = SimulatedConfig.checked(
        policies=[BUILT_IN["random"], challenger],
        scenario=shipped_scenarios()["default"],
        visit_tips=1,
    )
    defaults = {"schedule": Schedule.fixed(100, n_rounds), "forest": TINY, "graduation_rule": NEVER}
    return create_experiment(
        Settings(treatments=treatments, metric=METRIC, **defaults | settings), simulation
    )


def real_experiment(treatments=("old", "new"), **settings):
    settings = {"seed": 0} | settings
    return create_experiment(Settings(treatments=treatments, metric="revenue", forest=TINY, **settings))


def worked(job):
    """The job's experiment, once the job has ended."""
    execute_here(job)
    return Experiment.objects.get(job=job)


def observed(plan, n=200):
    """The last treatment is far better on phones, and far worse elsewhere."""
    rng = np.random.default_rng(plan.round_index)
    device = np.array(["phone", "desktop"] * (n // 2), dtype=object)
    assigned = assign(plan, [f"{plan.round_index}-{each}" for each in range(n)], {"device": device})
    suits = (assigned.treatment == plan.treatments[-1]) == (device == "phone")
    return assigned.observed((rng.random(n) < np.where(suits, 0.9, 0.1)) * rng.uniform(1, 2, n))


def with_a_round(experiment):
    plan = experiment.state().plan
    return worked(fit_results(experiment.pk, plan.round_index, observed(plan), None, "round.csv"))


def results_file(data, name="round.csv", **replaced):
    columns = {
        "visitor_id": data.visitor_ids,
        "cell": data.cell,
        "treatment": data.treatment,
        "outcome": data.outcome,
        **{f"propensity_{treatment}": each for treatment, each in data.propensities.items()},
        **data.covariates,
        **replaced,
    }
    text = io.StringIO()
    csv.writer(text).writerows([list(columns), *zip(*columns.values(), strict=True)])
    return SimpleUploadedFile(name, text.getvalue().encode())


def unfinished_calibration(**fields):
    small = {"n_treatments": 2, "n_experiments": 2, "n_rounds": 1, "n_visitors": 60, "forest": "small"}
    return start_calibration(CalibrationConfig(**small | fields))


def finished_calibration(**fields):
    calibration = unfinished_calibration(**fields)
    execute_here(calibration.job)
    calibration.refresh_from_db()
    return calibration
