"""The audit log's page."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import django_filters
import django_tables2
from django import forms
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import User
from django.contrib.contenttypes.models import ContentType
from django.urls import reverse
from django.utils.html import format_html
from django.utils.text import capfirst

from oo_admin.audit import Action
from oo_admin.pages.lists import ListPage, SearchFilterSet, TimeColumn


def _kinds() -> list[tuple[int, str]]:
    logged = ContentType.objects.filter(pk__in=LogEntry.objects.values("content_type")).order_by("model")
    return [(kind.pk, str(capfirst(kind.name))) for kind in logged]


def _links(entries: Iterable[LogEntry], reader: User) -> dict[tuple[int | None, str | None], str]:
    """The page of each object that still exists, by content type and id. One query for each type."""
    ids = defaultdict(set)
    for entry in entries:
        ids[entry.content_type].add(entry.object_id)
    links: dict[tuple[int | None, str | None], str] = {}
    for kind, wanted in ids.items():
        if kind is None or (model := kind.model_class()) is None:
            continue
        for obj in model._default_manager.filter(pk__in=wanted):
            if hasattr(obj, "get_absolute_url"):
                links[kind.pk, str(obj.pk)] = obj.get_absolute_url()
            elif model is User and reader.is_superuser:
                links[kind.pk, str(obj.pk)] = reverse("admin:auth_user_change", args=[obj.pk])
    return links


class AuditTable(django_tables2.Table):  # type: ignore[misc]
    action_time = TimeColumn("When")
    user = django_tables2.Column("Who", order_by="user__username")
    action_flag = django_tables2.Column("Action")
    object_repr = django_tables2.Column("What")
    change_message = django_tables2.Column("Details", orderable=False, attrs={"td": {"class": "text-break"}})

    @cached_property
    def links(self) -> dict[tuple[int | None, str | None], str]:
        return _links((row.record for row in self.paginated_rows), self.context["request"].user)

    def render_action_flag(self, record: LogEntry) -> str:
        return Action(record.action_flag).label

    def render_object_repr(self, record: LogEntry) -> str:
        name = record.object_repr
        if url := self.links.get((record.content_type_id, record.object_id)):
            name = format_html('<a class="fw-medium" href="{}">{}</a>', url, name)
        kind = capfirst(record.content_type.name) if record.content_type else ""
        return format_html('<div class="run-name">{} <span class="aside">{}</span></div>', name, kind)

    def render_change_message(self, record: LogEntry) -> str:
        return record.get_change_message()

    value_action_flag = render_action_flag
    value_change_message = render_change_message


def _day_filter(label: str, lookup: str) -> Any:
    widget = forms.DateInput({"type": "date"})
    return django_filters.DateFilter("action_time", f"date__{lookup}", label=label, widget=widget)


class AuditFilters(SearchFilterSet):
    search_fields = ("object_repr", "object_id", "change_message", "user__username")

    who = django_filters.AllValuesFilter("user__username", label="Who")
    action = django_filters.ChoiceFilter("action_flag", label="Action", choices=Action.choices)
    kind = django_filters.ChoiceFilter("content_type", label="Kind", choices=_kinds)
    since = _day_filter("From (UTC)", "gte")
    until = _day_filter("To (UTC)", "lte")


class AuditLog(ListPage):
    queryset = LogEntry.objects.select_related("user", "content_type").order_by("-pk")
    table_class = AuditTable
    filterset_class = AuditFilters
    title = "Audit log"
    subtitle = "Who started, cancelled, changed or deleted what. Commands and the scheduler show as (system)."
    icon = "history"
    empty_title = "Nothing has happened yet"
    empty_text = "Start a run or add a user, and it shows here."
