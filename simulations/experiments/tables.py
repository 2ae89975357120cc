"""The lists of experiments and of calibrations."""

import django_filters
import django_tables2

from oo_common.lists import NUMBER, SearchFilterSet
from oo_common.templatetags.console import number, when
from simulations.experiments.models import Calibration, Experiment, Source
from simulations.jobs.models import Status

_NAME = {"a": {"class": "fw-medium run-name d-block"}}


class ExperimentTable(django_tables2.Table):  # type: ignore[misc]
    name = django_tables2.Column("Experiment", linkify=True, attrs=_NAME)
    confidence = django_tables2.TemplateColumn(template_name="experiments/state.html")
    n_candidates = django_tables2.Column("Candidates", attrs=NUMBER)
    source = django_tables2.Column("Source")
    n_rounds = django_tables2.Column("Rounds", attrs=NUMBER)
    n_visitors = django_tables2.Column("Visitors", attrs=NUMBER)
    by = django_tables2.Column("By", accessor="created_by__username")
    created_at = django_tables2.Column("Created")

    def render_n_visitors(self, value: int) -> str:
        return number(value)

    def render_created_at(self, record: Experiment) -> str:
        return when(record.created_at)


class ExperimentFilters(SearchFilterSet):
    search_fields = ("name", "treatment_names", "created_by__username")

    source = django_filters.ChoiceFilter(label="Source", choices=Source.choices)
    confidence = django_filters.ChoiceFilter(
        label="Confidence", choices=[(each, each.title()) for each in ("high", "medium", "low")]
    )


class CalibrationTable(django_tables2.Table):  # type: ignore[misc]
    name = django_tables2.Column("Calibration", linkify=True, attrs=_NAME)
    status = django_tables2.TemplateColumn(
        "{% load jobs %}{% job_status record.job %}", verbose_name="Status", accessor="job__status"
    )
    metric = django_tables2.Column("Metric")
    n_treatments = django_tables2.Column("Treatments", attrs=NUMBER)
    n_experiments = django_tables2.Column("Experiments", accessor="job__n_steps", attrs=NUMBER)
    by = django_tables2.Column("By", accessor="job__created_by__username")
    started = django_tables2.Column("Started", accessor="job__created_at")

    def render_started(self, record: Calibration) -> str:
        return when(record.job.created_at)


class CalibrationFilters(SearchFilterSet):
    search_fields = ("name", "metric", "job__created_by__username")

    status = django_filters.ChoiceFilter("job__status", label="Status", choices=Status.choices)
