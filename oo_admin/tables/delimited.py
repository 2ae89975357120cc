"""CSV and its kin, with any of the usual separators."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray

from oo_admin.tables.cells import Column
from oo_admin.tables.grid import EMPTY, NO_ROWS, Grid
from oo_admin.tables.names import PADDING, TOP_ROWS, header_index
from oo_admin.tables.options import check_width, refusal
from oo_admin.tables.table import Origin

_SEPARATORS = "\t;,|"
# For a file of one column: no text holds it.
_NO_SEPARATOR = "\x1f"
_SEPARATOR_LINE = re.compile(rb'"?sep=([ -~\t])"?[,;\t]*(?:\r\n?|\n)', re.IGNORECASE)
_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_UNCLOSED = "opens a quotation mark that is never closed. Is the file cut off?"
_BLOCK_BYTES = 2**22


@dataclass(frozen=True)
class _Record:
    cells: list[str]
    # The offset of the byte after it.
    end: int

    @property
    def is_blank(self) -> bool:
        return not "".join(self.cells).strip(PADDING)


def read_delimited(data: bytes, rows: int | None) -> Grid:
    """`data` is UTF-8. With `rows`, at least that many are read, but not all."""
    declared = _SEPARATOR_LINE.match(data)
    start = declared.end() if declared else 0
    separator = declared[1].decode() if declared else _likeliest_separator(data)
    top = list(islice(_records(data, start, separator), TOP_ROWS + (rows or 0)))
    index = header_index([record.cells for record in top[:TOP_ROWS]])
    if index is None:
        raise refusal(EMPTY if not data[start:].strip() else f"The first {TOP_ROWS} rows have no header.")
    header, first_number = top[index], index + 2 + bool(declared)
    names = _fitted(header.cells, top[index + 1 :])
    check_width(len(names))

    body = memoryview(data)[header.end : top[-1].end if rows else None]
    if not body:
        raise refusal(NO_ROWS)
    if f"{separator} ".encode() in data[top[index - 1].end if index else start : header.end]:
        body = _without_spaces_before_quotes(body, separator)
    table, row_numbers = _parse(body, separator, len(names), first_number)
    if len(table) and _ends_inside_quotes(body, separator, table.columns[-1][-1].as_py()):
        raise refusal(f"Row {row_numbers[-1]} {_UNCLOSED}")
    columns = [Column(name, cells) for name, cells in zip(names, table.columns, strict=True)]
    return Grid(columns, row_numbers, Origin(writes_points=separator == ","))


def _records(data: bytes, start: int, separator: str) -> Iterator[_Record]:
    end = start

    def lines() -> Iterator[str]:
        nonlocal end
        for line in _LINE.finditer(data, start):
            end = line.end()
            yield line[0].decode()

    try:
        for cells in csv.reader(lines(), delimiter=separator, skipinitialspace=separator != " "):
            yield _Record(cells, end)
    except csv.Error:
        # A cell too long for this reader. The rows before it show the layout.
        return


def _likeliest_separator(data: bytes) -> str:
    """The one that splits the most rows into the same number of fields, and then into the most fields."""

    def merit(separator: str) -> tuple[int, int]:
        top = [record for record in islice(_records(data, 0, separator), TOP_ROWS) if not record.is_blank]
        index = header_index([record.cells for record in top])
        if index is None or len(top[index].cells) == 1:
            return 0, 0
        # Decimal commas split rows of data evenly too, but only a true separator gives a header of words.
        if not any(re.search(r"[^\W\d]", cell) for cell in top[index].cells):
            return 0, 0
        widths = Counter(len(record.cells) for record in top)
        return max(((count, width) for width, count in widths.items() if width > 1), default=(0, 0))

    merits = {separator: merit(separator) for separator in _SEPARATORS}
    best = max(merits, key=merits.__getitem__)
    return best if merits[best][0] else _NO_SEPARATOR


def _fitted(names: list[str], below: list[_Record]) -> list[str]:
    """The header may lack the separators that end the rows, or be alone in having them."""
    first = next((record.cells for record in below if not record.is_blank), names)
    shorter, longer = sorted((names, first), key=len)
    if "".join(longer[len(shorter) :]).strip(PADDING):
        return names
    return (names + [""] * len(first))[: len(first)]


def _without_spaces_before_quotes(body: memoryview, separator: str) -> memoryview:
    """Arrow takes a quotation mark for one only at the very start of a field."""
    escaped = re.escape(separator).encode()
    return memoryview(re.sub(rb'("[^"]*")|(%b) +(?=")' % escaped, rb"\1\2", bytes(body)))


def _parse(
    body: memoryview, separator: str, width: int, first_number: int
) -> tuple[pa.Table, NDArray[np.int64]]:
    skipped: list[int] = []
    ragged: list[pyarrow.csv.InvalidRow] = []

    def on_odd_row(row: pyarrow.csv.InvalidRow) -> str:
        if row.text.strip(PADDING + separator + "`\x1a"):
            ragged.append(row)
            return "error"
        skipped.append(row.number - 1)
        return "skip"

    names = [str(position) for position in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(body),
            # Only a single thread knows the rows' numbers.
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=_BLOCK_BYTES),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=on_odd_row,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        if ragged:
            raise refusal(_ragged(ragged[0], first_number)) from None
        # One field outgrew a block. Python's reader stops at the same row.
        whole_rows = sum(1 for _ in _records(bytes(body), 0, separator))
        raise refusal(f"Row {first_number + whole_rows} is too long, or {_UNCLOSED}") from None
    return table, np.delete(np.arange(len(table) + len(skipped)), skipped) + first_number


def _ragged(row: pyarrow.csv.InvalidRow, first_number: int) -> str:
    place, count = f"Row {first_number + row.number - 1}", row.actual_columns
    if row.text.count('"') % 2:
        return f"{place} {_UNCLOSED}"
    advice = (
        "Is the file cut off, or is that row a note?"
        if count < row.expected_columns
        else "Put quotation marks around a value that holds the separator."
    )
    return f"{place} has {count} field{'' if count == 1 else 's'}, not {row.expected_columns}. {advice}"


def _ends_inside_quotes(body: memoryview, separator: str, last_cell: str) -> bool:
    """Arrow lets a last field that is never closed swallow the rest of the file."""
    opened = ('"' + last_cell.replace('"', '""')).encode()
    tail = bytes(body[-len(opened) - 1 :])
    return tail.endswith(opened) and tail[: -len(opened)] in (separator.encode(), b"\n", b"\r", b"")
