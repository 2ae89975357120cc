"""What people do with logs. When a user repeats a `key`, they get what it first started."""

from typing import TypeVar
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q

from oo_admin import audit
from oo_admin.errors import InvalidInput
from oo_admin.jobs.idempotency import started_with
from oo_admin.jobs.models import UNFINISHED, Job
from oo_admin.jobs.services import retry_job, start_job
from oo_admin.tables.options import ReadOptions
from oo_admin.uploads.models import Upload
from oo_admin.uploads.services import discard
from simulations.logs.evaluation.records import Target
from simulations.logs.importer.mapping import ColumnMapping
from simulations.logs.models import LogEvaluation, ScenarioFit, Source, StoredLog
from simulations.logs.records import FromFile, FromServing

Work = TypeVar("Work", LogEvaluation, ScenarioFit)

UPLOAD_PURPOSE = "log"
UNDER_WAY = "It is under way. Cancel it first."


def start_import(
    upload: Upload,
    mapping: ColumnMapping | None,
    options: ReadOptions,
    user: User | None = None,
    name: str = "",
    key: str = "",
) -> StoredLog:
    """An upload becomes one log, however often it is confirmed. Only an export has no `mapping`."""
    origin = FromFile(file_name=upload.name, mapping=mapping, options=options)
    return _start_log(origin, upload, user, name or upload.name[:200], key or str(upload.pk))


def log_made_from(upload_id: UUID, user: User | None) -> StoredLog | None:
    return started_with(StoredLog, user, str(upload_id))


def take_serving_log(origin: FromServing, user: User | None, name: str = "", key: str = "") -> StoredLog:
    default_name = f"Serving log of {origin.policy}" if origin.policy else "Serving log"
    return _start_log(origin, None, user, name or default_name, key)


@transaction.atomic
def correct_import(
    pk: UUID, mapping: ColumnMapping, options: ReadOptions, user: User | None, name: str = ""
) -> bool:
    """Read a stopped import's file again. Returns whether it was one: any other is left as it is."""
    log = _locked(pk)
    if not log.upload or not log.can_be_corrected:
        return False
    origin = FromFile(file_name=log.upload.name, mapping=mapping, options=options)
    log.stored_origin, log.name = origin.model_dump(mode="json"), name or log.name
    log.save(update_fields=["stored_origin", "name"])
    audit.record(user, log, audit.Action.CHANGED, "Changed how the file is read.")
    return retry_job(log.job, user)


@transaction.atomic
def start_evaluation(pk: UUID, target: Target, user: User | None, key: str = "") -> LogEvaluation:
    """Raises `InvalidInput` if the log has gone."""
    log = _locked(pk)
    evaluation = LogEvaluation(
        log=log, name=f"Evaluation of {target.label}", frozen_target=target.model_dump(mode="json")
    )
    return start_job(evaluation, "log evaluation", user, key, f"On the log “{log}”.")


@transaction.atomic
def start_fit(pk: UUID, scenario_name: str, user: User | None, key: str = "") -> ScenarioFit:
    """Raises `InvalidInput` if the log has gone."""
    log = _locked(pk)
    fit = ScenarioFit(log=log, log_name=log.name, scenario_name=scenario_name)
    return start_job(fit, "scenario fit", user, key, f"To the log “{log}”.")


def is_in_use(log: StoredLog) -> bool:
    jobs = Job.objects.filter(Q(storedlog=log) | Q(logevaluation__log=log) | Q(scenariofit__log=log))
    return jobs.filter(status__in=UNFINISHED).exists()


@transaction.atomic
def delete_log(pk: UUID, user: User | None) -> None:
    """Its evaluations go with it, and its finished fits stay. Raises `InvalidInput`."""
    log = _locked(pk)
    unfitted = log.fits.filter(stored_check__isnull=True)
    going = Job.objects.filter(Q(pk__in=log.evaluations.values("pk")) | Q(pk__in=unfitted.values("pk")))
    # Retry takes the same locks.
    list(going.select_for_update())
    if is_in_use(log):
        raise InvalidInput({"": "Work on this log is under way. Cancel it first."})
    size = f"Decisions: {log.n_decisions or 0:,}. Evaluations: {log.evaluations.count():,}."
    audit.record(user, log, audit.Action.DELETED, size)
    going.delete()
    if log.upload:
        discard(log.upload)
    log.job.delete()


@transaction.atomic
def delete_evaluation(pk: UUID, user: User | None) -> None:
    """A promotion's record keeps what it quoted. Raises `InvalidInput`."""
    if evaluation := _stopped(LogEvaluation, pk):
        found = f" {evaluation.result.sentence}" if evaluation.result else ""
        audit.record(user, evaluation, audit.Action.DELETED, f"On the log “{evaluation.log}”.{found}")
        evaluation.job.delete()


@transaction.atomic
def delete_fit(pk: UUID, user: User | None) -> None:
    """Its scenario stays, without the check. Raises `InvalidInput`."""
    if fit := _stopped(ScenarioFit, pk):
        audit.record(user, fit, audit.Action.DELETED, f"To the log “{fit.log_name}”.")
        fit.job.delete()


def _stopped(model: type[Work], pk: UUID) -> Work | None:
    """None if it is already gone. The lock holds off a Retry."""
    Job.objects.select_for_update().filter(pk=pk).first()
    work = model._default_manager.select_related("job").filter(pk=pk).first()
    if work and work.job.is_unfinished:
        raise InvalidInput({"": UNDER_WAY})
    return work


def _start_log(
    origin: FromFile | FromServing, upload: Upload | None, user: User | None, name: str, key: str
) -> StoredLog:
    log = StoredLog(
        name=name,
        source=Source.FILE if upload else Source.SERVING,
        stored_origin=origin.model_dump(mode="json"),
        upload=upload,
    )
    return start_job(log, "log import", user, key, f"From {upload or 'the serving log'}.")


def _locked(pk: UUID) -> StoredLog:
    Job.objects.select_for_update().filter(pk=pk).first()
    log = StoredLog.objects.select_related("job").filter(pk=pk).first()
    if log is None:
        raise InvalidInput({"": "This log has been deleted."})
    return log
