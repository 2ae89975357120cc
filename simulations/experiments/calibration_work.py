"""A calibration as a job: one step for each simulated experiment, then the map."""

from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction

from oo_admin import audit
from oo_admin.errors import InvalidInput, one_line
from oo_admin.jobs.kinds import JobFailed, Save
from oo_admin.jobs.lease import Lease
from oo_admin.jobs.models import Job
from oo_admin.jobs.services import start_job
from simulations.experiments.core.planted import PlantedGenerator
from simulations.experiments.core.schedule import Schedule
from simulations.experiments.core.settings import Settings
from simulations.experiments.model.calibration import Calibration as CoverageMap
from simulations.experiments.model.calibration import Coverage
from simulations.experiments.model.planted import PlantedWorld
from simulations.experiments.models import Calibration, CalibrationPiece
from simulations.experiments.records import CalibrationConfig
from simulations.experiments.sources.simulated import SimulatedSource

JOB_KIND = "calibration"


def start_calibration(
    config: CalibrationConfig, user: User | None = None, *, name: str = "", key: str = ""
) -> Calibration:
    """When a user repeats a `key`, they get the calibration that it first started."""
    size = f"{config.n_experiments:,} × {config.n_rounds} × {config.n_visitors:,}"
    calibration = Calibration(
        name=name
        or f"{config.n_experiments:,} experiments of {config.n_rounds * config.n_visitors:,} visitors",
        frozen_config=config.model_dump(mode="json"),
        metric=config.metric,
        n_treatments=config.n_treatments,
    )
    made_for = f"{config.metric}, {config.n_treatments} treatments, on {config.measured_on}"
    summary = f"{made_for}: {size} (experiments × rounds × visitors)."
    return start_job(
        calibration, JOB_KIND, user, key, summary, n_steps=config.n_experiments, step_name="experiment"
    )


@transaction.atomic
def delete_calibration(pk: UUID, user: User | None) -> None:
    """Experiments keep their copy of its map. One that is already gone is no error."""
    job = Job.objects.select_for_update(of=["self"]).filter(calibration=pk).first()
    if job is None:
        return
    if job.is_unfinished:
        raise InvalidInput({"": "It is still running. Cancel it first."})
    audit.record(user, Calibration.objects.get(pk=pk), audit.Action.DELETED)
    job.delete()


def _source(config: CalibrationConfig) -> SimulatedSource | PlantedGenerator:
    if config.simulation:
        return SimulatedSource(config.simulation)
    return PlantedGenerator(PlantedWorld(n_arms=config.n_treatments, binary=config.binary))


class CalibrationWork:
    def perform(self, lease: Lease) -> Save:
        # Only the worker that fits pays for importing the forests and trees.
        from simulations.experiments.core.known_truth import calibration_piece

        calibration = Calibration.objects.get(pk=lease.job_id)
        config = calibration.config
        source = _source(config)
        settings = Settings(
            treatments=source.treatments,
            schedule=Schedule.fixed(config.n_visitors, config.n_rounds),
            seed=config.seed,
            forest=config.forest,
        )
        try:
            coverage = calibration_piece(source, settings, lease.index)
        except InvalidInput as refusal:
            raise JobFailed(
                f"Experiment {lease.index + 1} could not be fitted. {one_line(refusal)}"
            ) from None
        return CalibrationPiece(
            calibration=calibration, index=lease.index, coverage=coverage.model_dump()
        ).save

    def finish(self, lease: Lease) -> Save:
        calibration = Calibration.objects.get(pk=lease.job_id)
        config = calibration.config
        pieces = [Coverage.model_validate(piece.coverage) for piece in calibration.pieces.all()]
        if len(pieces) != config.n_experiments:
            raise JobFailed(
                "Some of this calibration’s experiments are missing from the database: start it again."
            )
        pooled = CoverageMap.pool(pieces, metric=config.metric, n_treatments=config.n_treatments)
        calibration.stored_map = pooled.model_dump(mode="json")
        return lambda: calibration.save(update_fields=["stored_map"])
