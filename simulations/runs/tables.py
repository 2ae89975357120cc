"""The list of runs: its columns and filters."""

import re

import django_filters
import django_tables2
from django.db.models import QuerySet

from oo_admin.jobs.tables import start_column, starter_column, status_filter
from oo_admin.pages.lists import NumberColumn, SearchFilterSet, TickFilter
from policies.selectors import all_names
from simulations.records.result import Outcome
from simulations.runs.models import Run
from simulations.runs.notes import tags_in_use
from simulations.scenarios.selectors import all_scenarios, started_on


def listed_runs() -> QuerySet[Run]:
    """Newest first, without their configs."""
    return (
        Run.objects.select_related("job__created_by")
        .defer("frozen_config")
        .order_by("-job__created_at", "-pk")
    )


def runs_with(runs: QuerySet[Run], policy: str) -> QuerySet[Run]:
    """Those in which the policy of exactly this name took part, or a copy of it."""
    return runs.filter(policy_names__regex=rf"(^| ){re.escape(policy)}(@| |$)")


class RunTable(django_tables2.Table):  # type: ignore[misc]
    name = django_tables2.TemplateColumn(
        template_name="runs/name_cell.html", verbose_name="Run", order_by=("name", "policy_names")
    )
    outcome = django_tables2.TemplateColumn(
        template_name="runs/verdict_cell.html", verbose_name="Verdict", order_by=("job__status", "outcome")
    )
    scenario_name = django_tables2.Column("Scenario")
    n_users = NumberColumn("Users")
    n_rounds = NumberColumn("Rounds")
    history_rounds = NumberColumn("History")
    by = starter_column()
    started = start_column()

    def value_name(self, record: Run) -> str:
        return str(record)

    def value_outcome(self, record: Run) -> str:
        return record.outcome or record.job.status


def _scenario_choices() -> list[tuple[str, str]]:
    """Today's, and then those that only runs remember."""
    used = Run.objects.order_by("scenario_name").values_list("scenario_name", flat=True).distinct()
    return [(name, name) for name in dict.fromkeys([*all_scenarios(), *used])]


class RunFilters(SearchFilterSet):
    search_fields = ("name", "policy_names", "scenario_name", "job__created_by__username", "notes", "tags")

    status = status_filter()
    outcome = django_filters.ChoiceFilter(
        label="Verdict", choices=[(each.value, each.capitalize()) for each in Outcome]
    )
    scenario = django_filters.ChoiceFilter(label="Scenario", method="on_scenario", choices=_scenario_choices)
    policy = django_filters.ChoiceFilter(
        label="Policy", method="with_policy", choices=lambda: [(name, name) for name in all_names()]
    )
    tag = django_filters.ChoiceFilter(
        label="Tag", method="with_tag", choices=lambda: [(tag, tag) for tag in tags_in_use()]
    )
    pinned = TickFilter(label="Pinned", method="only_pinned")
    mine = TickFilter(label="Only mine", method="started_by_me")

    def on_scenario(self, runs: QuerySet[Run], name: str, scenario: str) -> QuerySet[Run]:
        return runs.filter(started_on(scenario))

    def with_policy(self, runs: QuerySet[Run], name: str, policy: str) -> QuerySet[Run]:
        return runs_with(runs, policy)

    def with_tag(self, runs: QuerySet[Run], name: str, tag: str) -> QuerySet[Run]:
        return runs.filter(tags__regex=rf"(^| ){re.escape(tag)}( |$)")

    def only_pinned(self, runs: QuerySet[Run], name: str, ticked: bool) -> QuerySet[Run]:
        return runs.filter(pinned=True) if ticked else runs

    def started_by_me(self, runs: QuerySet[Run], name: str, ticked: bool) -> QuerySet[Run]:
        return runs.filter(job__created_by=self.request.user) if ticked else runs
