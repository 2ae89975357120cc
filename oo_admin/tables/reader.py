"""Reading a table from a file, whose format is told by its content."""

import io
import re
from collections.abc import Callable
from pathlib import Path
from typing import IO

import pyarrow as pa

from oo_admin.tables.content import PARQUET, ZIP, starts_with, text_of, unpacked
from oo_admin.tables.delimited import read_delimited
from oo_admin.tables.grid import Grid, tidy
from oo_admin.tables.json_lines import ONE_OBJECT_A_LINE, read_json_lines
from oo_admin.tables.options import FROM_THE_FILE, ReadOptions, refusal
from oo_admin.tables.parquet import read_parquet
from oo_admin.tables.table import Table

Source = bytes | Path | IO[bytes]
# A caller's own format. It gets UTF-8 and the number of rows wanted, and gives None for any other format.
TextFormat = Callable[[bytes, int | None], Grid | None]

_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_JSON_OBJECT = re.compile(rb'\s*(?:(?:```|#|//)[^\n]*\n\s*){0,20}\{\s*["}\']')
_JSON_LIST = re.compile(rb"\s*\[\s*[{\[]")
_OTHER_DOCUMENT = re.compile(rb"\s*(?:%PDF|<!doctype|<html|<\?xml)", re.IGNORECASE)


def read_table(source: Source, options: ReadOptions = FROM_THE_FILE, own: TextFormat | None = None) -> Table:
    """The table has at least one row. An open file must be able to seek. Raises `InvalidInput`."""
    table = tidy(_open(source, None, options.sheet, own), options)
    pa.default_memory_pool().release_unused()
    return table


def preview_table(
    source: Source, options: ReadOptions = FROM_THE_FILE, rows: int = 10, own: TextFormat | None = None
) -> Table:
    """The first `rows` rows, and perhaps a few more. Damage further down goes unnoticed."""
    return tidy(_open(source, rows, options.sheet, own), options)


def _open(source: Source, rows: int | None, sheet: str | None, own: TextFormat | None) -> Grid:
    if not isinstance(source, Path):
        return _read(io.BytesIO(source) if isinstance(source, bytes) else source, rows, sheet, own)
    try:
        with source.open("rb") as file:
            return _read(file, rows, sheet, own)
    except OSError as error:
        raise refusal(f"Cannot read {source}: {error.strerror or 'it is not an ordinary file'}.") from error


def _read(file: IO[bytes], rows: int | None, sheet: str | None, own: TextFormat | None) -> Grid:
    file = unpacked(file, top_only=rows is not None)
    if starts_with(file, PARQUET + b"\x15"):
        return read_parquet(file, rows)
    if starts_with(file, ZIP):
        # Only a workbook pays for importing openpyxl.
        from oo_admin.tables.workbook import read_workbook

        return read_workbook(file, rows, sheet)
    if starts_with(file, _OLD_OFFICE):
        raise refusal("This is an old xls workbook, or one with a password. Save it as plain xlsx or CSV.")
    data = text_of(file, top_only=rows is not None)
    if own and (grid := own(data, rows)):
        return grid
    if _JSON_OBJECT.match(data):
        return read_json_lines(data, rows)
    if _JSON_LIST.match(data):
        raise refusal(f"The file is a JSON list, not JSON Lines. {ONE_OBJECT_A_LINE}")
    if _OTHER_DOCUMENT.match(data):
        raise refusal("The file is a document or a web page, not a table. Save it as CSV or xlsx.")
    return read_delimited(data, rows)
