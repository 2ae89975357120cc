"""A finished run's result, on a terminal and in a file."""

import signal
import sys
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from oo_common.commands import BadInput, WorkFailed
from oo_common.files import write_whole
from simulations.records.result import Result
from simulations.runs.models import Run
from simulations.runs.result_file import result_json
from simulations.runs.selectors import EventsGone, result_of


def deliver(run: Run, out: Path | None, with_events: bool, more: dict[str, Any] | None = None) -> Result:
    """Write the file and print the summary. An invalid verdict raises, after both."""
    result = result_of(run)
    if result is None:
        raise WorkFailed(f"Run {run.pk} has no result.")
    if out:
        try:
            write_whole(out, result_json(run, result, with_events, more))
        except EventsGone as error:
            raise BadInput(f"{error} Add --no-events to get the rest.") from error
        except KeyboardInterrupt:
            print(f"Stopped. The run is stored: oo-admin result {run.pk} --out FILE", file=sys.stderr)
            raise SystemExit(128 + signal.SIGINT) from None

    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 200
    console.print(_table(result))
    console.print(result.verdict.sentence, style="bold", soft_wrap=True)
    console.print(result.verdict.advice, f"Run {run.pk}", sep="\n", soft_wrap=True)
    if result.verdict.invalid:
        raise WorkFailed(f"The verdict of run {run.pk} is invalid.")
    return result


def _table(result: Result) -> Table:
    table = Table("Policy", box=box.SIMPLE_HEAD, pad_edge=False)
    for heading in ("Reward per tip", "Gap closed", "Difference", f"{result.verdict.level:.2%} interval"):
        table.add_column(heading.replace(".00%", "%"), justify="right")
    table.add_column("Verdict")
    for policy, comparison in zip(result.policies, (None, *result.verdict.comparisons), strict=True):
        own = [policy.name, _shown(policy.mean_reward, ".4f"), _shown(policy.gap_closed, ".0%")]
        if comparison is None:
            table.add_row(*own, "", "", "baseline")
            continue
        interval = "{:+.4f} to {:+.4f}".format(*comparison.interval) if comparison.interval else "none"
        outcome = comparison.role or comparison.outcome
        if comparison.control_against:
            outcome += f" (against {comparison.control_against}, 95% interval)"
        table.add_row(*own, _shown(comparison.difference, "+.4f"), interval, outcome)
    return table


def _shown(value: float | None, spec: str) -> str:
    return "undefined" if value is None else format(value, spec)
