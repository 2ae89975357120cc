"""Several runs on one chart. A policy keeps its colour across the runs, and each run has its dashes."""

from collections.abc import Sequence

from oo_admin.pages.charts import Figure, ForestRow, Line, forest_plot, line_chart, plain
from simulations.records.result import Comparison
from simulations.runs.charts import CurveChart
from simulations.runs.comparison.selection import ComparedRun

# The curve's name in a result, its title and its axis.
_OVERLAID = (
    ("reward", "Reward per round", "Reward per tip"),
    ("cumulative_reward", "Cumulative reward", "Reward per user"),
    ("cumulative_regret", "Regret", "Regret per user"),
    ("retention", "Survival", "Share still there"),
    ("tasks_done", "Tasks done", "Tasks per user"),
    ("backlog_size", "Backlog size", "Tasks waiting"),
    ("backlog_age", "Backlog age", "Days"),
)


def difference_chart(entries: Sequence[ComparedRun]) -> Figure | None:
    series = _series(entries)
    estimates = [
        ForestRow(
            f"{entry.letter} · {each.challenger}{_remark(each)}",
            series[each.challenger],
            each.difference,
            *(each.interval or ()),
        )
        for entry in entries
        if entry.result
        for each in entry.result.verdict.comparisons
        if each.difference is not None
    ]
    if not estimates:
        return None
    effects = {entry.run.config.min_effect for entry in entries}
    shared_effect = effects.pop() if len(effects) == 1 else 0
    return forest_plot(estimates, x_title="← worse · reward per tip · better →", band=shared_effect)


def _remark(comparison: Comparison) -> str:
    remark = comparison.role or ("loses users" if comparison.loses_users else "")
    return remark and f" ({remark})"


def curve_charts(entries: Sequence[ComparedRun]) -> list[CurveChart]:
    usual = "Means over users. Each curve ends at its run’s last round."
    of_reward = usual
    if any(entry.run.config.scenario.users_can_leave for entry in entries):
        of_reward += " It is among the users still there, so it also climbs when unhappy users leave."
    return [
        CurveChart(name, title, of_reward if name == "reward" else usual, figure)
        for name, title, y_title in _OVERLAID
        if (figure := _overlay(entries, name, y_title))
    ]


def _series(entries: Sequence[ComparedRun]) -> dict[str, int]:
    names = dict.fromkeys(name for entry in entries for name in entry.run.config.policy_names)
    return {name: index for index, name in enumerate(names)}


def _overlay(entries: Sequence[ComparedRun], name: str, y_title: str) -> Figure | None:
    series = _series(entries)
    drawn = [
        (entry, Line(policy.name, series[policy.name], entry.result.curve_rounds, curve.mean))
        for entry in entries
        if entry.result
        for policy in entry.result.policies
        if (curve := policy.curves.get(name)) and not entry.result.is_invalid(policy)
    ]
    if not drawn:
        return None
    figure = line_chart([line for _, line in drawn], x_title="Round", y_title=y_title)
    in_legend = set()
    for trace, (entry, line) in zip(figure["data"], drawn, strict=True):
        trace["line"]["dash"] = ",".join(f"{length}px" for length in entry.dashes) or "solid"
        trace["hovertemplate"] = f"{entry.letter} · {plain(line.name)}: %{{y:,.4~r}}<extra></extra>"
        trace["showlegend"] = line.name not in in_legend
        in_legend.add(line.name)
    # Otherwise a run that has ended would lend its last point to the rounds after it.
    figure["layout"]["hoverdistance"] = 5
    return figure
