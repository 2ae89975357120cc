"""The download that the decision log's page and the API both give."""

from collections.abc import Iterator
from typing import Literal

from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from pydantic_core import to_json

from oo_admin.pages.spreadsheets import attachment
from policies.serving.models import Decision

Format = Literal["parquet", "jsonl", "dsjson"]
CONTENT_TYPES: dict[Format, str] = {
    "parquet": "application/vnd.apache.parquet",
    "jsonl": "application/x-ndjson",
    "dsjson": "application/x-ndjson",
}


def export_response(decisions: QuerySet[Decision], format: Format) -> StreamingHttpResponse:
    """Nothing is read until the first chunk is taken, so a download that is turned away costs nothing."""
    return attachment(_chunks(decisions, format), "served decisions", format, CONTENT_TYPES[format])


def _chunks(decisions: QuerySet[Decision], format: Format) -> Iterator[bytes]:
    # They bring pyarrow with them.
    from simulations.logs.export.dsjson import event_of
    from simulations.logs.export.parquet import parquet_chunks
    from simulations.logs.from_serving import served_batches
    from simulations.logs.importer.exported import FORMAT, MARK

    batches = ([{MARK: FORMAT, **each} for each in batch] for batch in served_batches(decisions))
    if format == "parquet":
        yield from parquet_chunks(batches)
        return
    for batch in batches:
        yield b"".join(to_json(event_of(each) if format == "dsjson" else each) + b"\n" for each in batch)
