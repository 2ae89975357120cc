"""What `compare` gives back."""

from copy import deepcopy
from html import escape
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from oo_admin.errors import InvalidInput
from simulations.records.config import RunConfig
from simulations.records.event_rows import all_event_rows, event_schema
from simulations.records.events import Events
from simulations.records.result import Result
from simulations.runs.charts import audit_chart, curve_charts, difference_chart
from simulations.runs.result_fields import SummaryDocument, VerdictDocument
from simulations.runs.summary_table import summary_tables, verdict_lines

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


class StudyResult:
    """A finished study. Printing it, or ending a notebook's cell with it, shows the verdict and a table."""

    def __init__(
        self, config: RunConfig, result: Result, document: dict[str, Any], batches: list[tuple[range, bytes]]
    ) -> None:
        self._config, self._result, self._document, self._batches = config, result, document, batches

    @property
    def verdict(self) -> VerdictDocument:
        """The result file's `verdict`."""
        verdict: VerdictDocument = deepcopy(self._document["verdict"])
        return verdict

    @property
    def summary(self) -> dict[str, SummaryDocument]:
        """The result file's `summary`, by policy."""
        summary: dict[str, SummaryDocument] = deepcopy(self._document["summary"])
        return summary

    def to_dict(self) -> dict[str, Any]:
        """The result file, without events. Its `run_id` is None, since nothing is stored."""
        return deepcopy(self._document)

    def events(self) -> pa.Table:
        """A row for each decision, by user, round and policy. Raises `InvalidInput` if none were kept."""
        if not self._batches:
            raise InvalidInput({"keep_events": "It was False, so this study has no events. Run it again."})
        tables = (
            table
            for users, parquet in self._batches
            for table in all_event_rows(self._config, users, Events.from_parquet(parquet, len(users)))
        )
        return pa.concat_tables([event_schema(self._config.scenario).empty_table(), *tables])

    def figures(self) -> dict[str, "Figure"]:
        """The charts of a run's page, by name. One that has nothing to show is left out."""
        # Imported here, since it takes longer than a small study.
        from plotly.graph_objects import Figure

        charts = {
            "difference": difference_chart(self._result, self._config.min_effect),
            **{chart.name: chart.figure for chart in curve_charts(self._result)},
            "reward_audit": audit_chart(self._result),
        }
        return {name: Figure(chart) for name, chart in charts.items() if chart}

    def __repr__(self) -> str:
        tables = map(_text_table, summary_tables(self._config, self._result))
        return "\n\n".join(["\n".join(verdict_lines(self._result.verdict)), *tables])

    def _repr_html_(self) -> str:
        lead, *others = map(escape, verdict_lines(self._result.verdict))
        paragraphs = f"<p><strong>{lead}</strong></p>" + "".join(f"<p>{each}</p>" for each in others)
        tables = "".join(_html_table(*table) for table in summary_tables(self._config, self._result))
        return f"<div>{paragraphs}{tables}</div>"


def _text_table(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _html_table(headings: list[str], *rows: list[str]) -> str:
    body = "".join(_html_row(row, "td") for row in rows)
    return f"<table><thead>{_html_row(headings, 'th')}</thead><tbody>{body}</tbody></table>"


def _html_row(cells: list[str], tag: str) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"
