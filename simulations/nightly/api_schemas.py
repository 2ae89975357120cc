"""What the API's routes for schedules and nights give."""

from datetime import datetime
from typing import Self
from uuid import UUID

from django.http import HttpRequest
from django.utils import timezone
from pydantic import BaseModel, Field

from oo_admin.alerts.models import host_of
from oo_admin.api.conventions import Paging
from simulations.nightly.findings import Findings
from simulations.nightly.history.entries import NightEntry
from simulations.nightly.models import Night, NightStatus, Schedule
from simulations.nightly.selectors import last_night, overdue_slot, upcoming_slot


class ScheduleSettings(BaseModel):
    id: int
    name: str
    cron: str
    time_zone: str
    challengers: list[str]
    tuned: list[str]
    retrained: str
    scenario: str
    n_users: int
    n_rounds: int
    history_rounds: int
    tasks_per_round: int
    min_effect: float
    nights_to_recommend: int
    paused: bool


class ScheduleState(ScheduleSettings):
    ping_host: str | None = Field(description="The rest of the ping URL is a secret.")
    next_slot: datetime | None = Field(description="Null while it is paused.")
    overdue_slot: datetime | None = Field(description="A slot that should have started by now, and has not.")
    last_night_id: int | None
    url: str = Field(description="Its page.")

    @classmethod
    def of(cls, schedule: Schedule, request: HttpRequest) -> Self:
        now = timezone.now()
        last = last_night(schedule, now)
        return cls(
            **{name: getattr(schedule, name) for name in ScheduleSettings.model_fields},
            ping_host=host_of(schedule.ping_url) if schedule.ping_url else None,
            next_slot=upcoming_slot(schedule, now),
            overdue_slot=overdue_slot(schedule, now),
            last_night_id=last.pk if last else None,
            url=request.build_absolute_uri(schedule.get_absolute_url()),
        )


class NightState(BaseModel):
    id: int
    schedule_id: int
    slot: datetime
    manual: bool = Field(description="Someone started it, and the slot is that moment.")
    status: NightStatus
    cause: str | None = Field(description="Why it failed or was missed.")
    headline: str
    caveats: list[str]
    attempt: int
    closed_at: datetime | None
    run_id: UUID | None = Field(description="The comparison. Poll it for progress, or cancel it.")
    canary_id: UUID | None = Field(description="The small run on a fixed seed.")
    tuning_ids: list[UUID]
    training_id: UUID | None
    not_retrained: str | None = Field(description="Why it has no training, though its schedule asks for one.")
    findings: Findings | None = Field(description="Once it is closed. Its fields may change in a release.")
    url: str = Field(description="Its page.")

    @classmethod
    def of(cls, night: Night, request: HttpRequest) -> Self:
        entry = NightEntry(night)
        return cls(
            id=night.pk,
            schedule_id=night.schedule_id,
            slot=night.slot,
            manual=night.manual,
            status=night.status,
            cause=night.cause or None,
            headline=entry.headline,
            caveats=list(entry.caveats),
            attempt=night.attempt,
            closed_at=night.closed_at,
            run_id=night.run_id,
            canary_id=night.canary_id,
            tuning_ids=[tuning.pk for tuning in night.tunings.all()],
            training_id=night.training_id,
            not_retrained=night.not_retrained or None,
            findings=entry.findings,
            url=request.build_absolute_uri(night.get_absolute_url()),
        )


class NightQuery(Paging):
    schedule_id: int | None = Field(default=None, ge=1, lt=2**63)
    status: NightStatus | None = None
