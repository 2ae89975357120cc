"""The list of evaluations."""

import django_filters
import django_tables2

from oo_common.lists import NUMBER, SearchFilterSet
from oo_common.templatetags.console import number, percent, when
from simulations.jobs.models import Status
from simulations.rollouts.models import Evaluation


class EvaluationTable(django_tables2.Table):  # type: ignore[misc]
    label = django_tables2.Column(
        "Evaluation", linkify=True, empty_values=(), attrs={"a": {"class": "fw-medium run-name d-block"}}
    )
    model_label = django_tables2.Column("Model")
    complete_rate = django_tables2.TemplateColumn(
        verbose_name="Episodes",
        template_name="rollouts/state.html",
        order_by=("job__status", "complete_rate"),
    )
    mean_reward = django_tables2.Column("Reward per tip", attrs=NUMBER)
    goal_rate = django_tables2.Column("Goal met", attrs=NUMBER)
    scenario_name = django_tables2.Column("Scenario")
    n_seeds = django_tables2.Column("Seeds", attrs=NUMBER)
    started = django_tables2.Column("Started", accessor="job__created_at")

    def render_label(self, record: Evaluation) -> str:
        return str(record)

    def render_mean_reward(self, value: float) -> str:
        return number(value)

    def render_goal_rate(self, value: float) -> str:
        return percent(value, 0)

    def render_started(self, record: Evaluation) -> str:
        return when(record.job.created_at)


class EvaluationFilters(SearchFilterSet):
    search_fields = (
        "label",
        "model_label",
        "frozen_settings__policy__name",
        "scenario_name",
        "job__created_by__username",
    )

    status = django_filters.ChoiceFilter("job__status", label="Status", choices=Status.choices)
