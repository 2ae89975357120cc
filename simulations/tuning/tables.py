"""The list of cycles."""

import django_filters
import django_tables2

from oo_admin.jobs.tables import start_column, starter_column, status_filter
from oo_admin.pages.lists import NAME, NUMBER, SearchFilterSet
from simulations.tuning.models import Standing, Tuning


class TuningTable(django_tables2.Table):  # type: ignore[misc]
    policy = django_tables2.Column(
        accessor="version__name",
        verbose_name="Policy",
        linkify=lambda record: record.get_absolute_url(),
        attrs=NAME,
    )
    standing = django_tables2.TemplateColumn(
        verbose_name="Outcome", template_name="tuning/standing.html", order_by=("standing", "job__status")
    )
    gain = django_tables2.TemplateColumn(template_name="tuning/gain_cell.html", attrs=NUMBER)
    adopted_as = django_tables2.Column("Adopted as", linkify=True, order_by="adopted_as__name")
    scenario_name = django_tables2.Column("Scenario")
    by = starter_column()
    started = start_column()

    def value_standing(self, record: Tuning) -> str:
        return record.standing or record.job.status


class TuningFilters(SearchFilterSet):
    search_fields = ("version__name", "adopted_as__name", "scenario_name", "job__created_by__username")

    standing = django_filters.ChoiceFilter(
        label="Outcome", choices=[(each.value, each.capitalize()) for each in Standing]
    )
    status = status_filter()
