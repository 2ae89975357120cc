"""Cells that hold a list, such as a decision's candidates."""

import json

import numpy as np
import pyarrow as pa

from oo_common.tables.cells import BadCells, as_text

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
        lists = [
            _loaded(text, index, len(texts))
            for index, text in enumerate(texts[start : start + _BATCH].to_pylist(), start)
        ]
        try:
            batches.append(pa.table({"lists": lists}))
            schema = pa.unify_schemas([schema, batches[-1].schema], promote_options="permissive")
        except _UNFIT:
            raise _bad(
                start + _first_misfit(schema, lists),
                len(texts),
                "Its items are not all of the same kind as those before: use text throughout, or numbers.",
            ) from None
    whole = pa.concat_tables([schema.empty_table(), *batches], promote_options="permissive")
    return whole["lists"]


def _loaded(text: str | None, index: int, rows: int) -> list[object] | None:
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
