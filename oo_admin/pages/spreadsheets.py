"""Downloads that are safe to open in a spreadsheet."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import chain
from numbers import Real
from typing import Any

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from oo_admin.text import Verbatim

CSV = "text/csv; charset=utf-8"

# Some spreadsheets trim a cell before they look for a formula in it.
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@]")
_SIGNED_NUMBER = re.compile(r"[+-][\d.,]*(?:[eE][+-]?\d+)?%?")
_CHUNK = 2**16


def as_text(text: str) -> str:
    """With an apostrophe before what a spreadsheet would take for a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def csv_chunks(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> Iterator[bytes]:
    """Numbers stay numbers and None is an empty cell. Excel needs the BOM to read the file as UTF-8."""
    buffer = io.StringIO()
    buffer.write("\ufeff")
    writer = csv.writer(buffer, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    for row in chain([header], rows):
        writer.writerow(map(_cell, row))
        if buffer.tell() > _CHUNK:
            yield buffer.getvalue().encode()
            buffer.seek(0)
            buffer.truncate()
    yield buffer.getvalue().encode()


def csv_response(name: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> StreamingHttpResponse:
    """`name` is any text, without the extension."""
    return attachment(csv_chunks(header, rows), name, "csv", CSV)


def attachment(
    chunks: Iterable[bytes] | Iterable[str], name: str, extension: str, content_type: str
) -> StreamingHttpResponse:
    stem = "-".join(re.findall(r"\w+", name.lower()))[:100] or "download"
    disposition = content_disposition_header(True, f"{stem}.{extension}")
    return StreamingHttpResponse(
        chunks, content_type=content_type, headers={"Content-Disposition": disposition}
    )


def _cell(value: Any) -> Any:
    if value is None:
        return None
    if isinstance(value, Verbatim) and _SIGNED_NUMBER.fullmatch(value):
        return value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Real):
        return value if math.isfinite(value) else None
    if isinstance(value, datetime):
        return f"{value.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
    return as_text(str(value))
