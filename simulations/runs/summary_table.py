"""A result as a small table of text, for a terminal or a notebook."""

from simulations.records.config import RunConfig
from simulations.records.result import Comparison, Result


def summary_table(config: RunConfig, result: Result) -> list[list[str]]:
    """The headings, and then a row for each policy."""
    figures = {"Reward per tip": ("mean_reward", ".4f")}
    if config.judge.is_rule:
        figures["Gap closed"] = "gap_closed", ".0%"
    if config.scenario.users_can_leave:
        figures["Retention"] = "retention", ".1%"
    level = f"{result.verdict.level:.2%}".replace(".00%", "%")
    rows = [["Policy", *figures, "Difference", f"{level} interval", "Verdict"]]
    for policy, comparison in zip(result.policies, (None, *result.verdict.comparisons), strict=True):
        own = [_shown(getattr(policy, name), spec) for name, spec in figures.values()]
        if result.is_invalid(policy):
            own = ["unknown"] * len(own)
        rows.append([policy.name, *own, *(_compared(comparison) if comparison else ("", "", "baseline"))])
    return rows


def _compared(comparison: Comparison) -> tuple[str, str, str]:
    interval = "{:+.4f} to {:+.4f}".format(*comparison.interval) if comparison.interval else "none"
    outcome = comparison.role or comparison.outcome.value
    if comparison.loses_users:
        outcome += ", loses users"
    if comparison.control_against:
        outcome += f" (against {comparison.control_against}, 95% interval)"
    return _shown(comparison.difference, "+.4f"), interval, outcome


def _shown(value: float | None, spec: str) -> str:
    return "undefined" if value is None else format(value, spec)
