"""Events as CSV and Parquet, in pieces, so that a file's size does not bear on memory."""

import io
from collections.abc import Callable, Iterator

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
from django.http import StreamingHttpResponse

from oo_admin.pages.spreadsheets import CSV, as_text, attachment, csv_chunks
from simulations.records.event_rows import event_rows, event_schema
from simulations.runs.explorer.search import EventFilter, matching_rows
from simulations.runs.models import Run

# Also the size of a row group. Parquet's writer remembers a few kilobytes for each, until the footer.
_ROWS_AT_ONCE = 100_000
PARQUET = "application/vnd.apache.parquet"


def events_download(run: Run, wanted: EventFilter, extension: str) -> StreamingHttpResponse:
    write, media_type = (events_csv, CSV) if extension == "csv" else (events_parquet, PARQUET)
    return attachment(write(run, wanted), f"run-{run.pk}-events", extension, media_type)


def events_csv(run: Run, wanted: EventFilter) -> Iterator[bytes]:
    yield from csv_chunks(_flat_names(run), [])
    for table in _tables(run, wanted, as_text):
        sink = io.BytesIO()
        pyarrow.csv.write_csv(table.flatten(), sink, pyarrow.csv.WriteOptions(include_header=False))
        yield sink.getvalue()


def events_parquet(run: Run, wanted: EventFilter) -> Iterator[bytes]:
    sink = io.BytesIO()

    def written() -> bytes:
        # Arrow counts its own offsets, so the buffer can be emptied under it.
        data = sink.getvalue()
        sink.seek(0)
        sink.truncate()
        return data

    repetitive = [name for name in _flat_names(run) if name not in ("tip_id", "dwell_ms")]
    with pq.ParquetWriter(sink, event_schema(run.config.scenario), use_dictionary=repetitive) as writer:
        for table in _tables(run, wanted, str):
            writer.write_table(table)
            yield written()
    yield written()


def _flat_names(run: Run) -> list[str]:
    names: list[str] = event_schema(run.config.scenario).empty_table().flatten().column_names
    return names


def _tables(run: Run, wanted: EventFilter, text: Callable[[str], str]) -> Iterator[pa.Table]:
    at_once = _ROWS_AT_ONCE // (1 + len(run.config.scenario.declared) // 8)
    for users, events, rows in matching_rows(run, wanted):
        for start in range(0, len(rows), at_once):
            yield event_rows(run.config, users, events, rows[start : start + at_once], text)
