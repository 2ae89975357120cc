"""What every format goes through on its way to a table: no padding, no blank rows, one name a column."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from oo_admin.tables.cells import Column, blank, mask
from oo_admin.tables.names import PADDING, match_key, quoted
from oo_admin.tables.options import ReadOptions, check_object_name, check_width, refusal
from oo_admin.tables.table import Origin, Table
from oo_admin.text import storable

EMPTY = "The file is empty."
NO_ROWS = "The file has no rows of data below its header."
# What pandas calls a column that had no name.
_UNNAMED = re.compile(r"Unnamed: \d+|__index_level_\d+__")
_TOTAL = re.compile(r"(grand )?totals?:?|sum:?|summe:?|gesamt:?", re.IGNORECASE)


@dataclass(frozen=True)
class Grid:
    columns: list[Column]
    row_numbers: NDArray[np.int64]
    origin: Origin


def flat_columns(table: pa.Table) -> list[Column]:
    """With nested objects as dotted columns."""
    while objects := [field.name for field in table.schema if pa.types.is_struct(field.type)]:
        check_object_name(max(objects, key=len))
        table = table.flatten()
    return [Column(name, cells) for name, cells in zip(table.column_names, table.columns, strict=True)]


def tidy(grid: Grid, options: ReadOptions) -> Table:
    """Replaces the grid's columns one by one, so that memory never holds the table twice."""
    columns = grid.columns
    check_width(len(columns))
    filled = np.zeros(len(grid.row_numbers), dtype=bool)
    for position, column in enumerate(columns):
        name = " ".join(storable(column.name.strip(PADDING)).split())
        columns[position] = Column("" if _UNNAMED.fullmatch(name) else name, _plain(column), column.native)
        filled |= ~blank(columns[position].cells)
    if not filled.any():
        raise refusal(NO_ROWS)
    if not filled.all():
        for position, column in enumerate(columns):
            native = None if column.native is None else column.native[filled]
            columns[position] = Column(column.name, column.cells.filter(filled), native)

    named = _named(columns)
    table = Table(named, grid.row_numbers[filled], grid.origin, options)
    if grid.origin.unit == "Row":
        _refuse_rows_that_are_no_data(table, named)
    return table


def _plain(column: Column) -> pa.ChunkedArray:
    cells = column.cells
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
    kind = cells.type
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        # By way of its digits, a single-precision 0.1 stays 0.1.
        if pa.types.is_decimal(kind) and kind.scale == 0:
            return cells.cast(pa.string())
        return cells if kind == pa.float64() else cells.cast(pa.string()).cast(pa.float64())
    if pa.types.is_nested(kind) or (pa.types.is_primitive(kind) and not pa.types.is_null(kind)):
        return cells
    try:
        return pc.utf8_trim(cells.cast(pa.string()), PADDING)
    except pa.ArrowException:
        # Raw bytes, such as UUIDs.
        texts = [
            value.hex() if isinstance(value, bytes) else value and str(value) for value in cells.to_pylist()
        ]
        return pa.chunked_array([texts], pa.string())


def _named(columns: list[Column]) -> list[Column]:
    """An unnamed column is dropped if it is empty, or is the first and numbers the rows."""
    kept: dict[str, Column] = {}
    positions: dict[str, int] = {}
    used = [
        (at, column) for at, column in enumerate(columns, 1) if column.name or not blank(column.cells).all()
    ]
    for position, column in used:
        if not column.name:
            if (position == used[0][0] or not column.is_text) and len(used) > 1 and _is_index(column):
                continue
            column = replace(column, name=f"column {position}")
        key = match_key(column.name)
        if key in kept:
            raise refusal(
                f"Columns {positions[key]} and {position} have the same name, {quoted(column.name)}. "
                "Rename or remove one."
            )
        kept[key], positions[key] = column, position
    return list(kept.values())


def _is_index(column: Column) -> bool:
    if not column.is_text:
        return bool(pa.types.is_integer(column.cells.type))
    return bool(pc.all(pc.ascii_is_decimal(column.cells)).as_py())


def _refuse_rows_that_are_no_data(table: Table, columns: list[Column]) -> None:
    if not all(column.is_text for column in columns):
        return
    repeats = np.ones(len(table), dtype=bool)
    for column in columns[:3]:
        repeats &= mask(pc.equal(column.cells, column.name))
    first = columns[0]
    table.refuse(
        repeats, first.name, "The header is repeated here, as when files are joined. Remove the row."
    )
    last = first.cells[-1].as_py() or ""
    if _TOTAL.fullmatch(last) and (same := mask(pc.equal(first.cells, last))).sum() == 1:
        table.refuse(same, first.name, "That looks like a row of totals, not of data. Remove it.")
