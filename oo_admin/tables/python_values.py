"""Columns from records of Python values, where one column may hold values of any kind."""

import math
from collections.abc import Iterable, Mapping
from datetime import date, datetime, time
from itertools import islice

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from oo_admin.tables.cells import Column, as_json
from oo_admin.tables.options import check_cells, check_size, check_width
from oo_admin.text import storable

_BATCH = 2_000


def gather(
    records: Iterable[tuple[int, Mapping[str, object]]], at_least: int = 0
) -> tuple[list[Column], NDArray[np.int64]]:
    """Each record comes with its row's number. Only one batch is held as Python objects at a time.

    Knowing that there are `at_least` so many records, it refuses too many cells before it has made them.
    """
    texts: dict[str, list[pa.Array]] = {}
    natives: dict[str, list[NDArray[np.float64]]] = {}
    row_numbers: list[int] = []
    size, remaining = 0, iter(records)
    while batch := list(islice(remaining, _BATCH)):
        for name in dict.fromkeys(name for _, record in batch for name in record if name not in texts):
            check_width(len(texts) + 1)
            check_cells(max(at_least, len(row_numbers)), len(texts) + 1)
            check_size(size := size + 12 * len(row_numbers))
            texts[name] = [pa.nulls(len(row_numbers), pa.string())]
            natives[name] = [np.full(len(row_numbers), np.nan)]
        for name in texts:
            values = [record.get(name) for _, record in batch]
            written = [as_written(value) for value in values]
            # A workbook stores a repeated text once, so the file's size says little.
            check_size(size := size + 12 * len(batch) + sum(map(len, written)))
            texts[name].append(pa.array(written, pa.string()))
            natives[name].append(np.array([value if type(value) is float else np.nan for value in values]))
        row_numbers += [number for number, _ in batch]
    columns = [
        Column(name, pa.chunked_array(texts[name]), np.concatenate(natives.pop(name))) for name in texts
    ]
    return columns, np.array(row_numbers, dtype=np.int64)


def as_written(value: object) -> str:
    match value:
        case None:
            return ""
        case str():
            return value if value.isascii() else storable(value)
        case bool():
            return "true" if value else "false"
        case float() if math.isfinite(value) and value.is_integer() and abs(value) < 2**53:
            return str(int(value))
        case datetime() if value.time() == time():
            return value.date().isoformat()
        case date():
            return value.isoformat()
        case list():
            return storable(as_json(value))
    return str(value)
