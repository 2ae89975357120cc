"""The list of logs."""

import django_filters
import django_tables2

from oo_common.lists import NUMBER, SearchFilterSet
from oo_common.templatetags.console import number, when
from simulations.jobs.models import Status
from simulations.logs.models import Source, StoredLog


class LogTable(django_tables2.Table):  # type: ignore[misc]
    name = django_tables2.Column("Log", linkify=True, attrs={"a": {"class": "fw-medium run-name d-block"}})
    status = django_tables2.TemplateColumn(
        template_name="logs/state.html", verbose_name="Status", accessor="job__status"
    )
    n_decisions = django_tables2.Column("Decisions", attrs=NUMBER)
    n_users = django_tables2.Column("Users", attrs=NUMBER)
    source = django_tables2.Column("Source")
    by = django_tables2.Column("By", accessor="job__created_by__username")
    imported = django_tables2.Column("Imported", accessor="job__created_at")

    def render_n_decisions(self, value: int) -> str:
        return number(value)

    def render_n_users(self, value: int) -> str:
        return number(value)

    def render_imported(self, record: StoredLog) -> str:
        return when(record.job.created_at)


class LogFilters(SearchFilterSet):
    search_fields = ("name", "job__created_by__username")

    source = django_filters.ChoiceFilter(label="Source", choices=Source.choices)
    status = django_filters.ChoiceFilter("job__status", label="Status", choices=Status.choices)
