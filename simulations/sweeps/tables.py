"""The list of sweeps, and a sweep's table of settings."""

from dataclasses import dataclass

import django_filters
import django_tables2
from django.db.models import QuerySet

from oo_admin.jobs.tables import start_column, starter_column, status_filter
from oo_admin.pages.lists import NAME, NUMBER, NumberColumn, SearchFilterSet
from simulations.records.result import Outcome
from simulations.sweeps.models import Sweep
from simulations.sweeps.records import Point, SweepConfig, SweepResult


def listed_sweeps() -> QuerySet[Sweep]:
    """Newest first, without their large fields."""
    return (
        Sweep.objects.select_related("job__created_by", "confirmation__job")
        .defer("frozen_config", "summary", "confirmation__frozen_config")
        .order_by("-job__created_at", "-pk")
    )


class SweepTable(django_tables2.Table):  # type: ignore[misc]
    name = django_tables2.Column("Sweep", linkify=True, attrs=NAME)
    best_setting = django_tables2.Column("Came first", attrs={"td": {"class": "text-nowrap"}})
    verdict = django_tables2.TemplateColumn(
        template_name="sweeps/state.html", order_by=("job__status", "confirmation__outcome")
    )
    scenario_name = django_tables2.Column("Scenario")
    n_settings = django_tables2.Column("Settings", attrs=NUMBER)
    n_users = NumberColumn("Users")
    by = starter_column()
    started = start_column()


class SweepFilters(SearchFilterSet):
    search_fields = ("name", "policy_name", "scenario_name", "job__created_by__username")

    status = status_filter()
    outcome = django_filters.ChoiceFilter(
        "confirmation__outcome",
        label="Verdict",
        choices=[(each.value, each.capitalize()) for each in Outcome],
    )


@dataclass(frozen=True)
class SettingRow:
    values: list[float]
    point: Point
    is_best: bool
    is_baseline: bool


def setting_rows(config: SweepConfig, result: SweepResult) -> list[SettingRow]:
    """The largest difference first. Settings that lose users come after the rest, and invalid ones last."""
    rows = [
        SettingRow(config.values(setting), point, setting == result.best, config.is_baseline(setting))
        for setting, point in enumerate(result.points)
    ]
    return sorted(
        rows,
        key=lambda row: (row.point.difference is None, row.point.loses_users, -(row.point.difference or 0)),
    )


def settings_sheet(config: SweepConfig, result: SweepResult) -> tuple[list[str], list[list[float | None]]]:
    """The header and rows of the same table, for a spreadsheet."""
    header = [*(axis.name for axis in config.axes), "difference", "low", "high", "level", "users"]
    can_leave = config.run.scenario.users_can_leave
    return header + ["retention", "retention_low", "retention_high"] * can_leave, [
        [
            *row.values,
            row.point.difference,
            *(row.point.interval or (None, None)),
            result.level,
            row.point.users,
            *(_retention_cells(row.point) if can_leave else ()),
        ]
        for row in setting_rows(config, result)
    ]


def _retention_cells(point: Point) -> tuple[float | None, ...]:
    if point.retention is None:
        return None, None, None
    return point.retention.mean, *(point.retention.interval or (None, None))
