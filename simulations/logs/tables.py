"""The list of logs."""

import django_filters
import django_tables2

from oo_admin.jobs.tables import start_column, starter_column, status_filter
from oo_admin.pages.lists import NAME, NumberColumn, SearchFilterSet
from simulations.logs.models import Source


class LogTable(django_tables2.Table):  # type: ignore[misc]
    name = django_tables2.Column("Log", linkify=True, attrs=NAME)
    status = django_tables2.TemplateColumn(
        template_name="logs/state.html", verbose_name="Status", accessor="job__status"
    )
    n_decisions = NumberColumn("Decisions")
    n_users = NumberColumn("Users")
    source = django_tables2.Column("Source")
    by = starter_column()
    imported = start_column("Imported")


class LogFilters(SearchFilterSet):
    search_fields = ("name", "job__created_by__username")

    source = django_filters.ChoiceFilter(label="Source", choices=Source.choices)
    status = status_filter()
