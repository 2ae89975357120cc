"""The result file, as `simulate`, `result` and downloads give it. docs/api.md lists its fields."""

import json
from collections.abc import Iterator
from typing import Any

from oo_admin.llm.usage import usage_of
from simulations.records.event_rows import all_event_rows
from simulations.records.result import Result
from simulations.runs.models import Run
from simulations.runs.result_fields import document_of
from simulations.runs.selectors import event_batches, tally_of
from simulations.runs.service_calls import calls_document


def result_json(
    run: Run, result: Result, with_events: bool, more: dict[str, Any] | None = None
) -> Iterator[str]:
    """The file in pieces, so that its size does not bear on memory. `more` has further fields."""
    head = json.dumps(result_document(run, result) | (more or {}), indent=2, allow_nan=False)
    if not with_events:
        yield head + "\n"
        return
    yield head.removesuffix("\n}") + ',\n  "events": [\n'
    separator = ""
    for users, events in event_batches(run):
        for table in all_event_rows(run.config, users, events):
            yield separator + ",\n".join(f"    {json.dumps(row)}" for row in table.to_pylist())
            separator = ",\n"
    yield "\n  ]\n}\n"


def result_document(run: Run, result: Result) -> dict[str, Any]:
    """All but the events."""
    return {
        **document_of(run.config, result, tally_of(run), run.job.started_at, run.job.finished_at),
        "run_id": str(run.pk),
        "name": run.name,
        "services": calls_document(run),
        "model_usage": _model_usage(run) if run.config.judge.model else None,
    }


def _model_usage(run: Run) -> dict[str, Any]:
    usage = usage_of(run.pk)
    counts = ("calls", "retries", "cache_hits", "input_tokens", "output_tokens")
    return {
        **{name: getattr(usage, name) for name in counts},
        "failures": {each.kind.value: each.count for each in usage.failures},
    }
