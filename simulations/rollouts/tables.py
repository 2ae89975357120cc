"""The list of evaluations."""

import django_tables2
from django.db.models import QuerySet

from oo_admin.jobs.tables import start_column, status_filter
from oo_admin.pages.lists import NAME, NUMBER, NumberColumn, SearchFilterSet
from oo_admin.pages.templatetags.console import percent
from simulations.rollouts.models import Evaluation


def listed_evaluations() -> QuerySet[Evaluation]:
    """Newest first, without their large fields."""
    return (
        Evaluation.objects.select_related("job__created_by")
        .defer("frozen_settings", "frozen_model", "seeds", "stored_standings")
        .order_by("-job__created_at", "-pk")
    )


class EvaluationTable(django_tables2.Table):  # type: ignore[misc]
    label = django_tables2.Column("Evaluation", linkify=True, empty_values=(), attrs=NAME)
    model_label = django_tables2.Column("Model")
    complete_rate = django_tables2.TemplateColumn(
        verbose_name="Episodes",
        template_name="rollouts/state.html",
        order_by=("job__status", "complete_rate"),
    )
    mean_reward = NumberColumn("Reward per tip")
    goal_rate = django_tables2.Column("Goal met", attrs=NUMBER)
    scenario_name = django_tables2.Column("Scenario")
    n_seeds = django_tables2.Column("Seeds", attrs=NUMBER)
    started = start_column()

    def render_label(self, record: Evaluation) -> str:
        return str(record)

    def render_goal_rate(self, value: float) -> str:
        return percent(value, 0)


class EvaluationFilters(SearchFilterSet):
    search_fields = (
        "label",
        "model_label",
        "frozen_settings__policy__name",
        "scenario_name",
        "job__created_by__username",
    )

    status = status_filter()
