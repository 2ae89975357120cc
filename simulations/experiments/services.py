"""What people do with experiments. Every refusal is an `InvalidInput`, and changes nothing."""

import secrets
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction

from oo_admin import audit
from oo_admin.errors import InvalidInput
from oo_admin.figures import in_full, percent
from oo_admin.jobs.idempotency import start_once
from oo_admin.jobs.models import Job
from oo_admin.jobs.services import create_job
from simulations.experiments.core.checks import MOST_COVARIATE_VALUES, check_round
from simulations.experiments.core.data import RoundData
from simulations.experiments.core.settings import Settings
from simulations.experiments.model.forest import most_visitors
from simulations.experiments.models import Calibration, Experiment, PendingResults, Source
from simulations.experiments.records import FrozenSettings
from simulations.experiments.sources.mapping import ResultsMapping
from simulations.experiments.sources.simulated_config import SimulatedConfig
from simulations.experiments.sources.traits import covariate_width

if TYPE_CHECKING:
    from oo_admin.tables.table import Table
    from simulations.experiments.sources.results import Results

JOB_KIND, REFIT_KIND = "experiment", "refit"
# Every round refits on all visitors so far, within one step's deadline.
MAX_VISITORS = 100_000


def create_experiment(
    settings: Settings,
    simulation: SimulatedConfig | None = None,
    user: User | None = None,
    *,
    calibration: Calibration | None = None,
    name: str = "",
    key: str = "",
) -> Experiment:
    """Without a `simulation` its visitors are real. A repeated `key` gives what it first created.

    Unless one is stated, real visitors get a new seed. A shared one would confound two experiments.
    """
    treatments = ", ".join(settings.treatments)
    experiment = Experiment(
        name=name or f"{', '.join(settings.treatments[1:])} against {settings.control}"[:200],
        source=Source.SIMULATED if simulation else Source.REAL,
        calibration=calibration,
        created_by=user,
        treatment_names=treatments,
    )
    own = settings.model_copy(update={"experiment_id": str(experiment.pk)})
    if not simulation and "seed" not in settings.model_fields_set:
        own = own.model_copy(update={"seed": secrets.randbits(31)})
    experiment.frozen_settings = FrozenSettings(settings=own).model_dump(mode="json")
    if simulation:
        experiment.frozen_simulation = simulation.model_dump(mode="json")

    def store() -> None:
        experiment.save(force_insert=True)
        audit.record(
            user, experiment, audit.Action.CREATED, f"{treatments}, on {experiment.source} visitors."
        )

    return start_once(experiment, user, key, store)


def obstacle_to_change(experiment: Experiment, index: int) -> str | None:
    """Why a change that was asked for after `index` rounds cannot be made now."""
    if experiment.is_busy:
        return "A round is already under way."
    if index != experiment.n_rounds:
        return f"That was meant for round {index + 1}, and the experiment has moved on since."
    return None


def obstacle_to_round(experiment: Experiment, index: int) -> str | None:
    """Why round `index` cannot be started or changed now."""
    if obstacle := obstacle_to_change(experiment, index):
        return obstacle
    if not experiment.settings.schedule.has_round(index):
        return "The schedule has ended."
    return None


def check_size(total_visitors: int, n_treatments: int, simulation: SimulatedConfig | None = None) -> None:
    if total_visitors > (most := min(MAX_VISITORS, most_visitors(n_treatments))):
        limit = f"An experiment with {n_treatments} treatments holds up to {most:,} visitors"
        raise InvalidInput({"": f"{limit}, and this would make {total_visitors:,}."})
    if simulation:
        width = covariate_width(simulation.scenario)
        if total_visitors * width > MOST_COVARIATE_VALUES:
            cause = f"This scenario’s features and their levels count as {width:,} covariates"
            room = f"which leaves room for {MOST_COVARIATE_VALUES // width:,} visitors"
            raise InvalidInput({"": f"{cause}, {room}, and this would make {total_visitors:,}."})


def checked_results(
    experiment: Experiment, earlier: list[RoundData], table: "Table", mapping: ResultsMapping
) -> "Results":
    # It brings pyarrow with it.
    from simulations.experiments.sources.results import read_results

    state, n_treatments = experiment.state(), len(experiment.settings.treatments)
    if not mapping.repeats:
        check_size(experiment.n_visitors + len(table), n_treatments)
    read = read_results(table, state.plan, earlier, mapping)
    check_size(experiment.n_visitors + len(read.data), n_treatments)
    check_round(state, earlier, read.data)
    return read


@transaction.atomic
def simulate_rounds(pk: UUID, index: int, user: User | None, *, to_the_end: bool = False) -> Job:
    """Start round `index`. `to_the_end` goes on until a graduation candidate or the schedule's last round."""
    experiment = _ready_for(pk, index, Source.SIMULATED)
    schedule, most_rounds = experiment.settings.schedule, 1
    if to_the_end:
        if schedule.n_rounds is None:
            raise InvalidInput({"": "An open-ended schedule has no end to run to. Advance round by round."})
        most_rounds = schedule.n_rounds - index
    more = sum(schedule.size(index + each) or 0 for each in range(most_rounds))
    check_size(experiment.n_visitors + more, len(experiment.settings.treatments), experiment.simulation)
    return _start(experiment, most_rounds, user, "To the end, from round" if to_the_end else "Round")


@transaction.atomic
def fit_results(
    pk: UUID, index: int, data: RoundData, user: User | None, file_name: str, warnings: Sequence[str] = ()
) -> Job:
    """Start the fit that makes `data` round `index`. The worker checks it against the history."""
    experiment = _ready_for(pk, index, Source.REAL)
    check_size(experiment.n_visitors + len(data), len(experiment.settings.treatments))
    job = _start(experiment, 1, user, f"“{file_name}”, with {len(data):,} visitors, as round")
    PendingResults.objects.create(job=job, data=data.to_bytes(), file_name=file_name, warnings=list(warnings))
    return job


@transaction.atomic
def override_cells(pk: UUID, index: int, cells: Mapping[str, float] | None, user: User | None) -> None:
    """Set the weights of round `index` alone. None goes back to the planned ones."""
    experiment = _ready_for(pk, index)
    weights = experiment.state().with_cells(cells).plan.cells if cells else None
    if weights == experiment.next_cells:
        return
    experiment.next_cells = weights
    experiment.save(update_fields=["next_cells"])
    words = ", ".join(f"{cell} {percent(weight)}" for cell, weight in (weights or {}).items())
    audit.record(
        user, experiment, audit.Action.CHANGED, f"Cells of round {index + 1}: {words or 'as planned'}."
    )


@transaction.atomic
def apply_calibration(pk: UUID, index: int, calibration: Calibration, user: User | None) -> None:
    """It corrects round `index` and those after it. Stored rounds stay as they were reported."""
    experiment = _ready_for(pk, index)
    if experiment.calibration_id == calibration.pk:
        return
    settings = Settings.checked(**dict(experiment.settings) | {"calibration": calibration.map})
    experiment.frozen_settings = FrozenSettings(settings=settings).model_dump(mode="json")
    experiment.calibration = calibration
    experiment.save(update_fields=["frozen_settings", "calibration"])
    audit.record(
        user, experiment, audit.Action.CHANGED, f"Calibration from round {index + 1}: {calibration}."
    )


@transaction.atomic
def cap_outcomes(pk: UUID, index: int, cap: float | None, user: User | None) -> None:
    """Starts a job that fits the `index` rounds so far again, under the cap. Their data does not change."""
    experiment = _existing(pk)
    if obstacle := obstacle_to_change(experiment, index):
        raise InvalidInput({"": obstacle})
    state = experiment.state()
    if all(each == cap for each in (state.settings.outcome_cap, *(r.outcome_cap for r in state.history))):
        return
    settings = Settings.checked(**dict(experiment.settings) | {"outcome_cap": cap})
    experiment.frozen_settings = FrozenSettings(settings=settings).model_dump(mode="json")
    experiment.save(update_fields=["frozen_settings"])
    words = "none" if cap is None else in_full(cap)
    audit.record(user, experiment, audit.Action.CHANGED, f"Cap on outcomes: {words}. Before: {state.summary}")
    if state.history:
        _replace_job(experiment, REFIT_KIND, 0, user)


@transaction.atomic
def delete_experiment(pk: UUID, user: User | None) -> None:
    """One that is already gone is no error."""
    experiment = _locked(pk)
    if experiment is None:
        return
    if experiment.is_busy:
        raise InvalidInput({"": "A round is under way. Cancel it first."})
    size = f"Rounds: {experiment.n_rounds}. Visitors: {experiment.n_visitors:,}."
    audit.record(user, experiment, audit.Action.DELETED, f"{size} {experiment.state().summary}")
    Job.objects.filter(experiment=experiment).delete()
    experiment.delete()


def _locked(pk: UUID) -> Experiment | None:
    """The job is locked first, as a worker that stores a round does. That also holds off a Retry."""
    Job.objects.select_for_update(of=["self"]).filter(experiment=pk).first()
    return Experiment.objects.select_for_update().filter(pk=pk).first()


def _existing(pk: UUID) -> Experiment:
    experiment = _locked(pk)
    if experiment is None:
        raise InvalidInput({"": "This experiment has been deleted."})
    return experiment


def _ready_for(pk: UUID, index: int, source: Source | None = None) -> Experiment:
    experiment = _existing(pk)
    if source and experiment.source != source:
        raise InvalidInput(
            {"": f"This experiment’s visitors are {experiment.source}, and that never changes."}
        )
    if obstacle := obstacle_to_round(experiment, index):
        raise InvalidInput({"": obstacle})
    return experiment


def _start(experiment: Experiment, most_rounds: int, user: User | None, before_number: str) -> Job:
    job = _replace_job(experiment, JOB_KIND, most_rounds, user)
    audit.record(user, experiment, audit.Action.STARTED, f"{before_number} {experiment.n_rounds + 1}.")
    return job


def _replace_job(experiment: Experiment, kind: str, most_rounds: int, user: User | None) -> Job:
    Job.objects.filter(experiment=experiment).delete()
    experiment.job = job = create_job(kind, 1, user, step_name="fit")
    experiment.job_first_round, experiment.job_most_rounds = experiment.n_rounds, most_rounds
    experiment.save(update_fields=["job", "job_first_round", "job_most_rounds"])
    return job
