"""The API's route for the audit log."""

from datetime import date, datetime
from enum import StrEnum
from typing import Self

from django.contrib.admin.models import LogEntry
from django.http import HttpRequest, HttpResponse
from ninja import Query, Router
from pydantic import BaseModel, Field

from oo_admin.api.conventions import Page, errors
from oo_admin.api.search import SearchQuery
from oo_admin.audit import Action
from oo_admin.audit.views import AuditFilters, AuditLog

router = Router(tags=["Audit log and status"])

AuditAction = StrEnum("AuditAction", Action.names)  # type: ignore[misc]


class AuditEntry(BaseModel):
    id: int
    at: datetime
    who: str = Field(description="A username. Commands and the scheduler show as `(system)`.")
    action: AuditAction
    kind: str | None = Field(description="What it was done to, such as `run` or `schedule`.")
    object_id: str | None
    name: str = Field(description="As it was then.")
    details: str

    @classmethod
    def of(cls, entry: LogEntry, request: HttpRequest) -> Self:
        return cls(
            id=entry.pk,
            at=entry.action_time,
            who=entry.user.username,
            action=Action(entry.action_flag).name.lower(),
            kind=entry.content_type.model if entry.content_type else None,
            object_id=entry.object_id,
            name=entry.object_repr,
            details=entry.get_change_message(),
        )


class AuditQuery(SearchQuery):
    who: str | None = None
    action: AuditAction | None = None
    kind: str | None = None
    object_id: str | None = None
    since: date | None = Field(default=None, description="The first day, in UTC.")
    until: date | None = Field(default=None, description="The last day, in UTC.")


@router.get("/audit-entries", url_name="audit_entries", response={200: Page[AuditEntry]} | errors())
def list_audit_entries(request: HttpRequest, query: Query[AuditQuery]) -> HttpResponse:
    """Who did what, newest first."""
    exact = {
        "user__username": query.who,
        "action_flag": Action[query.action.name] if query.action else None,
        "content_type__model": query.kind,
        "object_id": query.object_id,
        "action_time__date__gte": query.since,
        "action_time__date__lte": query.until,
    }
    entries = AuditLog.queryset.filter(**{name: value for name, value in exact.items() if value is not None})
    return query.page(request, query.searched(entries, AuditFilters), AuditEntry.of)
