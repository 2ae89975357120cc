"""A result's figures. A policy's colour is its place in the run."""

from dataclasses import dataclass

from oo_admin.pages.charts import Cloud, Figure, ForestRow, Line, forest_plot, line_chart, scatter_plot
from simulations.records.result import Comparison, PolicySummary, Result


@dataclass(frozen=True)
class CurveChart:
    name: str
    title: str
    explanation: str
    figure: Figure


# The curve's name in the result, its title, its axis and what it shows.
_CURVES = (
    ("reward", "Reward per round", "Reward per tip", "A curve that climbs is a policy that learns."),
    ("cumulative_reward", "Cumulative reward", "Reward per user", "What a user has earned so far."),
    (
        "cumulative_regret",
        "Regret",
        "Regret per user",
        "Expected reward lost so far by not picking the best tip. Lower is better.",
    ),
    ("retention", "Survival", "Share still there", "The users who have not left for good."),
    ("tasks_done", "Tasks done", "Tasks per user", "So far. A user who has left does no more."),
    ("backlog_size", "Backlog size", "Tasks waiting", "With the snoozed ones, among the users still there."),
    ("backlog_age", "Backlog age", "Days", "The mean age of the tasks that are waiting."),
)


def curve_charts(result: Result) -> list[CurveChart]:
    charts = []
    for name, title, y_title, explanation in _CURVES:
        lines = [
            Line(
                _label(policy),
                series,
                result.curve_rounds,
                curve.mean,
                curve.low,
                curve.high,
                policy.is_reference,
            )
            for series, policy in enumerate(result.policies)
            if (curve := policy.curves.get(name)) and not result.is_invalid(policy)
        ]
        if name == "reward" and any("retention" in policy.curves for policy in result.policies):
            explanation = "Among the users still there, so it also climbs when unhappy users leave."
        if lines:
            figure = line_chart(lines, x_title="Round", y_title=y_title)
            charts.append(CurveChart(name, title, explanation, figure))
    return charts


def difference_chart(result: Result, min_effect: float) -> Figure | None:
    estimates = [
        ForestRow(_compared(comparison), series, comparison.difference, *(comparison.interval or ()))
        for series, comparison in enumerate(result.verdict.comparisons, start=1)
        if comparison.difference is not None
    ]
    if not estimates:
        return None
    return forest_plot(estimates, x_title="← worse · reward per tip · better →", band=min_effect)


def audit_chart(result: Result) -> Figure | None:
    if result.reward_audit is None:
        return None
    clouds = [
        Cloud(_label(policy), series, [x for x, _ in audit.sample], [y for _, y in audit.sample])
        for series, (policy, audit) in enumerate(
            zip(result.policies, result.reward_audit.policies, strict=True)
        )
        if audit.sample
    ]
    if not clouds:
        return None
    return scatter_plot(clouds, x_title="Reward per tip", y_title="Tips done", goal=result.reward_audit.goal)


def _compared(comparison: Comparison) -> str:
    against = f", against {comparison.control_against}" if comparison.control_against else ""
    return (
        f"{comparison.challenger} ({comparison.role}{against})" if comparison.role else comparison.challenger
    )


def _label(policy: PolicySummary) -> str:
    return f"{policy.name} (reference)" if policy.is_reference else policy.name
