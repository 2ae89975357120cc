"""The list of trials."""

import django_filters
import django_tables2
from django.template.loader import render_to_string

from oo_admin.figures import signed
from oo_admin.pages.lists import NUMBER, SearchFilterSet, TimeColumn
from policies.serving.models import Trial
from simulations.runs.templatetags.runs import outcome_pill
from simulations.trials.records import TrialResult
from simulations.trials.selectors import result_of
from simulations.trials.services import as_percent


def _result(trial: Trial) -> TrialResult:
    return result_of(trial, getattr(trial, "tally", None))


class TrialTable(django_tables2.Table):  # type: ignore[misc]
    challenger = django_tables2.Column(
        accessor="challenger__name",
        verbose_name="Challenger",
        linkify=lambda record: record.get_absolute_url(),
        attrs={"a": {"class": "fw-medium"}, "td": {"class": "text-nowrap"}},
    )
    control = django_tables2.Column(
        "Against", accessor="control__name", attrs={"td": {"class": "text-nowrap"}}
    )
    status = django_tables2.Column("Status")
    practice = django_tables2.Column("Users")
    verdict = django_tables2.Column("Verdict", empty_values=(), orderable=False)
    difference = django_tables2.Column("Difference", empty_values=(), orderable=False, attrs=NUMBER)
    share = django_tables2.Column("Share", attrs=NUMBER)
    started_at = TimeColumn("Started")

    def render_practice(self, record: Trial) -> str:
        return self.value_practice(record)

    def value_practice(self, record: Trial) -> str:
        return "Practice" if record.practice else "Real"

    def render_verdict(self, record: Trial) -> str:
        return render_to_string("runs/outcome.html", outcome_pill(self.value_verdict(record)))

    def value_verdict(self, record: Trial) -> str:
        return _result(record).outcome

    def render_difference(self, record: Trial) -> str:
        return signed(self.value_difference(record))

    def value_difference(self, record: Trial) -> float | None:
        return _result(record).difference

    def render_share(self, value: float) -> str:
        return as_percent(value)


class TrialFilters(SearchFilterSet):
    search_fields = ("challenger__name", "control__name", "reason", "started_by")

    status = django_filters.ChoiceFilter(label="Status", choices=Trial.Status.choices)
    practice = django_filters.TypedChoiceFilter(
        label="Users", choices=[("", "Any"), ("False", "Real"), ("True", "Practice")]
    )
