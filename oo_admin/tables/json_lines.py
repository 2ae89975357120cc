"""JSON Lines. Arrow reads a regular file, ten times as fast. Python reads any other, and names a bad line."""

import io
import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json
from numpy.typing import NDArray

from oo_admin.tables.cells import blank
from oo_admin.tables.grid import Grid, flat_columns
from oo_admin.tables.names import quoted
from oo_admin.tables.options import (
    MAX_COLUMNS,
    MAX_SPARSE_CELLS,
    check_cells,
    check_object_name,
    check_width,
    refusal,
)
from oo_admin.tables.python_values import gather
from oo_admin.tables.table import Origin
from oo_admin.text import storable

ONE_OBJECT_A_LINE = "Each line must hold one whole JSON object."
_ORIGIN = Origin(unit="Line", writes_points=True)
# A key that has a value takes more bytes than this, so a file without gaps never has too many cells.
_BYTES_A_CELL = 4
_TOP_BYTES = 2**16
_BLOCK_BYTES = 2**22
_PART_BYTES = 2**24

# The keys that lead to a value. None stands for the items of a list.
_Path = tuple[str | None, ...]


def read_json_lines(data: bytes, rows: int | None) -> Grid:
    if b"\n" not in data:
        data = data.replace(b"\r", b"\n")
    at_least = 0
    if rows is None:
        lines = (number for number, line in enumerate(io.BytesIO(data), 1) if not line.isspace())
        row_numbers = np.fromiter(lines, np.int64)
        with suppress(pa.ArrowException, UnicodeError):
            if grid := _read_regular(data, row_numbers):
                return grid
        at_least = len(row_numbers)
    columns, row_numbers = gather(islice(_records(data), rows), at_least)
    # An object that is null on some lines is not a column beside its own fields.
    parents = {column.name[:at] for column in columns for at, sign in enumerate(column.name) if sign == "."}
    kept = [column for column in columns if column.name not in parents or not blank(column.cells).all()]
    return Grid(kept, row_numbers, _ORIGIN)


def _read_regular(data: bytes, row_numbers: NDArray[np.int64]) -> Grid | None:
    """None where Arrow's reading is not faithful to the file."""
    paths: set[_Path] = set()
    inner_objects = data.count(b"{") - len(row_numbers)

    def inferred(part: memoryview, given: list[pa.Field]) -> pa.Table:
        # Arrow gives every key a place in every row, so the keys are counted before it may add any.
        for line in io.BytesIO(part):
            if not line.isspace():
                _add_line(line, paths)
            if len(paths) > MAX_COLUMNS:
                break
        in_lists = sum(None in path for path in paths)
        cells = len(row_numbers) * (len(paths) - in_lists) + inner_objects * in_lists
        if len(paths) > MAX_COLUMNS or cells > max(MAX_SPARSE_CELLS, len(data) // _BYTES_A_CELL):
            outside_lists = {path for path in paths if None not in path}
            columns = len(outside_lists - {path[:-1] for path in outside_lists})
            check_width(columns)
            check_cells(len(row_numbers), columns)
            raise pa.ArrowCapacityError
        return _parse(part, pa.schema(given), "infer")

    top = inferred(next(_parts(data, _TOP_BYTES)), []).schema
    parts = [inferred(next(_parts(data, _TOP_BYTES)), _times_as_text(top))[:0]]
    # Arrow keeps every value's text until it has read all it was given, so it gets a part at a time.
    for part in _parts(data, _PART_BYTES):
        try:
            parts.append(_parse(part, parts[-1].schema, "error"))
        except pa.ArrowException:
            parts.append(inferred(part, _times_as_text(top)))
    table = pa.concat_tables(parts, promote_options="permissive")
    table.validate(full=True)
    table = table.select(list(dict.fromkeys(top.names + table.column_names)))
    columns = flat_columns(table)
    for column in columns:
        kind = column.cells.type
        # Whole numbers beyond 64 bits, which may be ids, have lost digits.
        if pa.types.is_floating(kind) and (pc.max(pc.abs(column.cells)).as_py() or 0) >= 2**53:
            return None
    if _times_as_text(table.schema):
        return None
    return Grid(columns, row_numbers, _ORIGIN) if len(row_numbers) == len(table) else None


def _add_line(line: bytes, paths: set[_Path]) -> None:
    try:
        _add_paths(json.loads(line), (), paths)
    except (ValueError, RecursionError) as error:
        raise pa.ArrowInvalid from error


def _add_paths(value: object, path: _Path, paths: set[_Path]) -> None:
    if isinstance(value, dict):
        for key, inner in value.items():
            paths.add((*path, key))
            _add_paths(inner, (*path, key), paths)
    elif isinstance(value, list):
        for item in value:
            _add_paths(item, (*path, None), paths)


def _parts(data: bytes, size: int) -> Iterator[memoryview]:
    """Whole lines, of at least `size` bytes but for the last."""
    start = 0
    while start < len(data):
        end = data.find(b"\n", start + size) + 1 or len(data)
        yield memoryview(data)[start:end]
        start = end


def _parse(data: memoryview, schema: pa.Schema, new_keys: str) -> pa.Table:
    return pyarrow.json.read_json(
        pa.BufferReader(data),
        pyarrow.json.ReadOptions(use_threads=False, block_size=_BLOCK_BYTES),
        pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior=new_keys),
    )


def _times_as_text(fields: pa.Schema | pa.StructType) -> list[pa.Field]:
    """Just the fields in which Arrow took text for times, with text as their type."""

    def corrected(kind: pa.DataType) -> pa.DataType | None:
        if pa.types.is_struct(kind):
            return pa.struct(inner) if (inner := _times_as_text(kind)) else None
        if pa.types.is_list(kind):
            return None if (item := corrected(kind.value_type)) is None else pa.list_(item)
        return pa.string() if pa.types.is_timestamp(kind) else None

    return [field.with_type(kind) for field in fields if (kind := corrected(field.type)) is not None]


def _records(data: bytes) -> Iterator[tuple[int, dict[str, Any]]]:
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats)
    # All records share one copy of each name.
    names: dict[str, str] = {}
    for number, line in enumerate(io.BytesIO(data), 1):
        text = line.decode().strip().lstrip("\ufeff")
        if not text or text.startswith(("```", "#", "//")):
            continue
        try:
            record = decoder.decode(text)
            if not isinstance(record, dict):
                raise refusal(f"Line {number} is not an object. {ONE_OBJECT_A_LINE}")
            yield number, _without_repeats(list(_flattened(record, names)))
        except json.JSONDecodeError as error:
            cut = "" if line.endswith(b"\n") else " Is the file cut off?"
            raise refusal(
                f"Line {number} is not valid JSON at character {error.pos + 1}. {ONE_OBJECT_A_LINE}{cut}"
            ) from None
        except KeyError as error:
            raise refusal(f"Line {number} has the key {quoted(storable(error.args[0]))} twice.") from None
        except (RecursionError, ValueError):
            raise refusal(f"Line {number} is nested too deeply, or has a number that is too long.") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        keys = sorted(key for key, _ in pairs)
        raise KeyError(next(key for key, following in pairwise(keys) if key == following))
    return record


def _flattened(record: dict[str, Any], names: dict[str, str], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        name = prefix + key
        if isinstance(value, dict):
            check_object_name(name)
            yield from _flattened(value, names, f"{name}.")
        else:
            if name not in names:
                check_width(len(names) + 1)
            yield names.setdefault(name, name), value
