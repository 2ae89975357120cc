"""Columns and a filter for lists whose rows each have a `job`."""

import django_filters
import django_tables2

from oo_admin.jobs.models import Status
from oo_admin.pages.lists import TimeColumn


def starter_column() -> django_tables2.Column:
    return django_tables2.Column("By", accessor="job__created_by__username")


def start_column(heading: str = "Started") -> TimeColumn:
    return TimeColumn(heading, accessor="job__created_at")


def status_filter() -> django_filters.ChoiceFilter:
    return django_filters.ChoiceFilter("job__status", label="Status", choices=Status.choices)
