"""The lists of experiments and of calibrations."""

import django_filters
import django_tables2

from oo_admin.jobs.tables import start_column, starter_column, status_filter
from oo_admin.pages.lists import NAME, NUMBER, NumberColumn, SearchFilterSet, TimeColumn
from simulations.experiments.models import Source


class ExperimentTable(django_tables2.Table):  # type: ignore[misc]
    name = django_tables2.Column("Experiment", linkify=True, attrs=NAME)
    confidence = django_tables2.TemplateColumn(template_name="experiments/state.html")
    n_candidates = django_tables2.TemplateColumn(
        "{% if record.is_checked or not value %}{{ value }}{% else %}–{% endif %}",
        verbose_name="Candidates",
        attrs=NUMBER,
    )
    source = django_tables2.Column("Source")
    n_rounds = django_tables2.Column("Rounds", attrs=NUMBER)
    n_visitors = NumberColumn("Visitors")
    by = django_tables2.Column("By", accessor="created_by__username")
    created_at = TimeColumn("Created")


class ExperimentFilters(SearchFilterSet):
    search_fields = ("name", "treatment_names", "created_by__username")

    source = django_filters.ChoiceFilter(label="Source", choices=Source.choices)
    confidence = django_filters.ChoiceFilter(
        label="Confidence", choices=[(each, each.title()) for each in ("high", "medium", "low")]
    )


class CalibrationTable(django_tables2.Table):  # type: ignore[misc]
    name = django_tables2.Column("Calibration", linkify=True, attrs=NAME)
    status = django_tables2.TemplateColumn(
        "{% load jobs %}{% job_status record.job %}", verbose_name="Status", accessor="job__status"
    )
    metric = django_tables2.Column("Metric")
    n_treatments = django_tables2.Column("Treatments", attrs=NUMBER)
    n_experiments = django_tables2.Column("Experiments", accessor="job__n_steps", attrs=NUMBER)
    by = starter_column()
    started = start_column()


class CalibrationFilters(SearchFilterSet):
    search_fields = ("name", "metric", "job__created_by__username")

    status = status_filter()
