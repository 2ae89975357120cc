"""Cells that hold a list, such as a decision's candidates."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from oo_admin.tables.cells import BadCells, as_text

_BATCH = 10_000
_UNFIT = (pa.ArrowException, OverflowError, UnicodeError)


def parse_lists(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """`cells` is null where missing, and holds lists or their JSON text."""
    if pa.types.is_list(cells.type):
        return cells
    if pa.types.is_large_list(cells.type) or pa.types.is_fixed_size_list(cells.type):
        return cells.cast(pa.list_(cells.type.value_type))
    texts = as_text(cells)
    schema, batches = pa.schema({"lists": pa.list_(pa.null())}), []
    for start in range(0, len(texts), _BATCH):
        part = texts[start : start + _BATCH]
        try:
            batches.append(_read_regular(part) or pa.table({"lists": _loaded(part, start, len(texts))}))
            schema = pa.unify_schemas([schema, batches[-1].schema], promote_options="permissive")
        except _UNFIT:
            raise _bad(
                start + _first_misfit(schema, _loaded(part, start, len(texts))),
                len(texts),
                "Its items are not all of the same kind as those before: use text throughout, or numbers.",
            ) from None
    whole = pa.concat_tables([schema.empty_table(), *batches], promote_options="permissive")
    return whole["lists"]


def _read_regular(texts: pa.ChunkedArray) -> pa.Table | None:
    """Arrow is several times quicker than Python. None where its reading may not be faithful."""
    lines = pc.binary_join_element_wise('{"lists":', texts.fill_null("null"), "}", "").to_pylist()
    data = "\n".join(lines).encode()
    try:
        options = pyarrow.json.ReadOptions(use_threads=False, block_size=len(data) + 1)
        table = pyarrow.json.read_json(pa.BufferReader(data), options)
        table.validate(full=True)
    except pa.ArrowException:
        return None
    kind = table.schema.types[0]
    whole = table.shape == (len(texts), 1) and table[0].null_count == texts.null_count
    return table if whole and pa.types.is_list(kind) and "timestamp" not in str(kind) else None


def _loaded(texts: pa.ChunkedArray, start: int, rows: int) -> list[list[object] | None]:
    return [_list(text, index, rows) for index, text in enumerate(texts.to_pylist(), start)]


def _list(text: str | None, index: int, rows: int) -> list[object] | None:
    if text is None:
        return None
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, list):
        raise _bad(index, rows, 'That is not a list. Write it as JSON, like ["a", "b"].')
    return value


def _first_misfit(schema: pa.Schema, lists: list[list[object] | None]) -> int:
    for index, items in enumerate(lists):
        try:
            own = pa.table({"lists": [items]}).schema
            schema = pa.unify_schemas([schema, own], promote_options="permissive")
        except _UNFIT:
            return index
    return 0


def _bad(index: int, rows: int, message: str) -> BadCells:
    return BadCells(np.arange(rows) == index, message)
