"""A result as small tables of text, for a terminal or a notebook."""

from simulations.records.config import RunConfig
from simulations.records.result import Comparison, Result, Verdict
from simulations.stats.verdict import drawbacks, only_counted


def verdict_lines(verdict: Verdict) -> list[str]:
    """What goes above the tables."""
    return [verdict.sentence, *(f"Caveat: {each}" for each in verdict.caveats), verdict.advice]


def summary_tables(config: RunConfig, result: Result) -> list[list[list[str]]]:
    """Each is its headings and then its rows. A second has the drawbacks that the sentence leaves out."""
    against = [[each.challenger, text] for each in only_counted(result.verdict) if (text := drawbacks(each))]
    return [_policies(config, result), *([[["Policy", "Drawbacks"], *against]] if against else [])]


def _policies(config: RunConfig, result: Result) -> list[list[str]]:
    figures = {"Reward per tip": ("mean_reward", ".4f")}
    if config.judge.is_rule:
        figures["Gap closed"] = "gap_closed", "z.0%"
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
