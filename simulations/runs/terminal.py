"""A finished run's result, on a terminal and in a file."""

import signal
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from oo_admin.commands import BadInput, WorkFailed
from oo_admin.files import write_whole
from oo_admin.llm.usage import usage_of
from simulations.records.result import Result
from simulations.runs.models import Run
from simulations.runs.result_file import result_json
from simulations.runs.selectors import EventsGone, result_of
from simulations.runs.summary_table import summary_tables, verdict_lines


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
    sentence, *caveats, advice = verdict_lines(result.verdict)
    console.print(sentence, style="bold", soft_wrap=True)
    for caveat in caveats:
        console.print(caveat, style="yellow", soft_wrap=True)
    console.print(advice, soft_wrap=True)
    for table in summary_tables(run.config, result):
        console.print(_table(*table))
    for line in _about_the_judge(run):
        console.print(line, soft_wrap=True)
    console.print(f"Run {run.pk}", soft_wrap=True)
    if result.verdict.invalid:
        raise WorkFailed(f"The verdict of run {run.pk} is invalid.")
    return result


def _about_the_judge(run: Run) -> Iterator[str]:
    if run.judged:
        yield f"This run is {run.config.judge.description}."
    if run.config.judge.model:
        usage = usage_of(run.pk)
        tokens = (
            f"; tokens: {usage.input_tokens:,} in, {usage.output_tokens:,} out" if usage.input_tokens else ""
        )
        calls = f"Calls: {usage.calls:,}; from the cache: {usage.cache_hits:,}"
        yield f"{calls}; failures: {usage.n_failures:,}{tokens}."
        yield from (f"{each.kind.label}: {each.count:,}. {each.message}" for each in usage.failures)


def _table(headings: list[str], *rows: list[str]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for heading in headings:
        is_text = heading in ("Policy", "Verdict", "Drawbacks")
        table.add_column(heading, justify="left" if is_text else "right")
    for row in rows:
        table.add_row(*row)
    return table
