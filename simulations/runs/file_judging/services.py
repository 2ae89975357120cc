"""Applying a file of responses."""

from dataclasses import dataclass

from django.contrib.auth.models import User
from django.db import transaction

from oo_admin import audit
from oo_admin.jobs.services import resume_job
from oo_admin.models import lock_row
from simulations.runs.file_judging.models import Wave
from simulations.runs.file_judging.selectors import OpenWave, open_wave
from simulations.runs.judges.by_file.responses import Responses, ResponsesRefused, read_responses
from simulations.runs.judges.by_file.waves import Stamp
from simulations.runs.models import Run


class NotAwaited(ResponsesRefused):
    """Whatever they say, the run has no use for them now."""


@dataclass(frozen=True)
class Applied:
    wave: int
    given: int
    missing: int
    is_repeat: bool

    def __str__(self) -> str:
        if self.is_repeat:
            return f"These responses to wave {self.wave:,} were applied before, so nothing changed."
        missing = f" Missing, and recorded as failures: {self.missing:,}." if self.missing else ""
        return f"Applied {self.given:,} response{'s' * (self.given != 1)} to wave {self.wave:,}.{missing}"


def apply_responses(
    run: Run, data: bytes, user: User | None, *, allow_missing: bool = False, here: bool = False
) -> Applied:
    """Store them and resume the run, or raise `ResponsesRefused`. Repeating the latest changes nothing.

    With `here`, workers leave the run to the caller's `execute_here`.
    """
    responses = read_responses(data)
    with transaction.atomic():
        lock_row(run.job)
        awaited = open_wave(run)
        judged = Wave.objects.filter(run=run, judgments__isnull=False).order_by("number").last()
        meant = _wave_meant(responses, run, awaited)
        if awaited and meant in (None, awaited.number):
            return _apply(run, awaited, responses, user, allow_missing, here)
        if judged and meant in (None, judged.number) and _repeats(responses, judged):
            return _applied(judged, is_repeat=True)

    now = f"The run is waiting for {awaited}." if awaited else f"The run’s status is “{run.job.status}”."
    if judged and meant is not None and meant <= judged.number:
        raise NotAwaited(
            f"These responses are to an earlier wave: wave {meant:,} is judged, and cannot be changed. {now}"
        )
    raise NotAwaited(f"The run is not waiting for these responses. {now}")


def _wave_meant(responses: Responses, run: Run, awaited: OpenWave | None) -> int | None:
    """The awaited wave if any id is of it, so that strays among good ids are listed one by one."""
    stamps = [stamp for request_id in responses.ids if (stamp := Stamp.on(request_id))]
    waves = {stamp.wave for stamp in stamps if stamp == Stamp.of(run.pk, stamp.wave)}
    if stamps and not waves:
        raise ResponsesRefused(
            f"These responses are to another run, whose id starts with {stamps[0].run}. This is run {run.pk}."
        )
    return awaited.number if awaited and awaited.number in waves else max(waves, default=None)


def _apply(
    run: Run, awaited: OpenWave, responses: Responses, user: User | None, allow_missing: bool, here: bool
) -> Applied:
    asked = [request["id"] for request in awaited.requests]
    judgments = responses.judgments(asked, allow_missing)
    if asked and not responses.ids and awaited.number < awaited.n_waves:
        # Sent twice, it would use up two waves.
        raise ResponsesRefused("The file has no ids, so it fits any wave. To skip this one, give an id null.")
    wave = Wave.objects.defer("requests").get(run=run, number=awaited.number)
    wave.requests, wave.judgments = [], judgments
    wave.save()
    resume_job(run.job, here)
    applied = _applied(wave, is_repeat=False)
    audit.record(user, run, audit.Action.CHANGED, str(applied))
    return applied


def _repeats(responses: Responses, wave: Wave) -> bool:
    stored = {request_id: each and tuple(each) for request_id, each in (wave.judgments or {}).items()}
    try:
        return responses.judgments(stored, allow_missing=True) == stored
    except ResponsesRefused:
        return False


def _applied(wave: Wave, is_repeat: bool) -> Applied:
    judgments = list((wave.judgments or {}).values())
    missing = judgments.count(None)
    return Applied(wave.number, len(judgments) - missing, missing, is_repeat)
