"""Closing a night: what it found, its status and its alerts."""

import logging

import numpy as np
from django.db import InterfaceError, OperationalError, transaction
from django.utils import timezone

from policies.selectors import active_version
from simulations.nightly.findings import Fault, Findings
from simulations.nightly.measurements import measure
from simulations.nightly.models import Night, NightStatus, Schedule
from simulations.nightly.notifications import announce, had_stalled
from simulations.nightly.plan import left_out
from simulations.nightly.regressions import judge
from simulations.nightly.tuning import not_tuned
from simulations.records.totals import UserTotals
from simulations.runs.models import Run
from simulations.runs.selectors import result_of, tally_of, user_totals

logger = logging.getLogger(__name__)

_BAD = (NightStatus.FAILED, NightStatus.MISSED)


def close_night(night: Night) -> None:
    """Call it once its runs have ended. A night without runs brings its `status` and `cause`.

    Of several calls for one attempt, only the first does anything.
    """
    try:
        findings, cause = _measured(night)
    except (OperationalError, InterfaceError):
        raise
    except Exception as error:
        # Left open, it would show as under way for good, and nobody would be told.
        logger.exception("Could not assess night %s.", night.pk)
        cause = f"Its results could not be assessed ({type(error).__name__}). The log has the details."
        findings = Findings(headline=f"Failed: {cause}", fault=Fault.MACHINERY)
    with transaction.atomic():
        # A schedule's nights close one at a time, so that each sees what the last one raised.
        Schedule.objects.select_for_update().filter(pk=night.schedule_id).first()
        closed = Night.objects.filter(schedule=night.schedule_id).exclude(closed_at=None).order_by("-slot")
        before, after = closed.filter(slot__lt=night.slot), closed.filter(slot__gt=night.slot)
        if night.slot <= (now := timezone.now()):
            # The command can run a night ahead. Every night until then would be late, and so silent.
            after = after.filter(slot__lte=now)
        earlier = []
        if findings.fault:
            status = NightStatus.MISSED if night.status == NightStatus.MISSED else NightStatus.FAILED
        else:
            # In the order in which they began: one that ran ahead of its slot holds an outdated streak.
            stored = before.exclude(status__in=_BAD).order_by("-pk").values_list("findings", flat=True)
            earlier = [each for each in map(Findings.model_validate, filter(None, stored)) if not each.late]
            findings = findings.model_copy(update={"late": after.exclude(status__in=_BAD).exists()})
            findings = judge(findings, earlier, night.schedule.nights_to_recommend)
            changed = findings.changes or findings.in_regression or findings.recovered
            status = NightStatus.CHANGED if changed else NightStatus.OK

        still_open = Night.objects.filter(pk=night.pk, attempt=night.attempt, closed_at=None)
        won = still_open.update(
            status=status, cause=cause, findings=findings.model_dump(mode="json"), closed_at=now
        )
        if won:
            night.refresh_from_db()
            previous = before.values_list("status", flat=True).first()
            was_failing = night.attempt > 1 or previous in _BAD or had_stalled(night)
            announce(night, findings, next(iter(earlier), None), was_failing and not after.exists())


def _measured(night: Night) -> tuple[Findings, str]:
    """The findings, and the cause if the night is not a good one."""

    def failed(fault: Fault, cause: str, lead: str = "Failed", verdict: str = "") -> tuple[Findings, str]:
        return Findings(headline=f"{lead}: {cause}", fault=fault, verdict=verdict), cause

    run = night.run
    if night.status == NightStatus.MISSED:
        return failed(Fault.MACHINERY, night.cause, "Missed")
    if run is None:
        return (
            failed(Fault.SCHEDULE, night.cause)
            if night.cause
            else failed(Fault.MACHINERY, "Its run was deleted.")
        )
    result = result_of(run)
    if result is None:
        return failed(_fault_of(run), night.cause or run.job.error or "Its run was cancelled.")
    if result.verdict.invalid:
        findings, cause = failed(Fault.POLICY, result.verdict.sentence, "Invalid", result.verdict.sentence)
        return findings.model_copy(update={"caveats": result.verdict.caveats}), cause

    tally = tally_of(run)
    if not tally.n_reached:
        return failed(Fault.SCHEDULE, f"{result.verdict.sentence} {result.verdict.advice}")

    canary = _all_totals(night.canary) if night.canary and result_of(night.canary) else None
    totals = _all_totals(run) if run.config.scenario.users_can_leave else None
    findings = measure(run.config, tally, run.stored_result.result.verdict, canary, totals)
    notes = left_out(night.schedule, run.config) + not_tuned(night)
    if canary is None:
        notes.append(
            "The canary did not finish, so a change in a service or in code would go unseen tonight."
        )
    if result.verdict.baseline != active_version().name:
        # The active policy changed during the night, so what beat the old one has proved nothing.
        readings = tuple(each.model_copy(update={"can_ship": False}) for each in findings.readings)
        findings = findings.model_copy(update={"readings": readings})
    return findings.model_copy(update={"notes": tuple(notes), "caveats": result.verdict.caveats}), ""


def _fault_of(run: Run) -> Fault:
    """A service's failure names its URL, and a plug-in's its algorithm."""
    marks = [spec.remote.url if spec.remote else f"'{spec.algorithm}'" for spec in run.config.policies]
    return Fault.POLICY if any(mark in run.job.error for mark in marks) else Fault.MACHINERY


def _all_totals(run: Run) -> UserTotals:
    shards = [totals.arrays() for _, totals in user_totals(run)]
    return UserTotals(
        **{name: np.concatenate([each[name] for each in shards], axis=-1) for name in shards[0]}
    )
