"""The list of trainings."""

import django_tables2

from oo_admin.jobs.tables import start_column, starter_column, status_filter
from oo_admin.pages.lists import NAME, SearchFilterSet
from simulations.training.models import Training


class TrainingTable(django_tables2.Table):  # type: ignore[misc]
    name = django_tables2.Column("Policy", linkify=True, attrs=NAME)
    status = django_tables2.TemplateColumn(template_name="training/state.html", order_by="job__status")
    source = django_tables2.Column("Data")
    by = starter_column()
    started = start_column()

    def value_status(self, record: Training) -> str:
        return record.job.status


class TrainingFilters(SearchFilterSet):
    search_fields = ("name", "source", "job__created_by__username")

    status = status_filter()
