"""Data frames in, and what an analysis of one gives back."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from html import escape
from inspect import signature
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from oo_admin.errors import InvalidInput, one_line
from oo_admin.tables.cells import as_json
from oo_admin.tables.python_values import as_written

# A pandas or Polars data frame, an Arrow table, a dictionary of columns, or a file's path.
Data = Any


def source_of(data: Data) -> bytes | Path:
    """A frame goes by way of Parquet, so that it meets the checks that a file does. Raises `InvalidInput`."""
    if isinstance(data, str | os.PathLike):
        return Path(data)
    if not (isinstance(data, dict) or hasattr(data, "__arrow_c_stream__")):
        kinds = "a data frame, an Arrow table, a dictionary of columns or a file"
        raise InvalidInput({"": f"Must be {kinds}, not {type(data).__name__}."})
    sink = pa.BufferOutputStream()
    try:
        pq.write_table(_table_of(data), sink)
    except (pa.ArrowException, ValueError, TypeError, OverflowError) as error:
        raise InvalidInput({"": f"It cannot be made a table. {one_line(error)}"}) from None
    written: bytes = sink.getvalue().to_pybytes()
    return written


def _table_of(data: Data) -> pa.Table:
    if hasattr(data, "reset_index"):
        # Of a pandas index, only what has a name is data, and not again if it is also a column.
        named = [name for name in data.index.names if name is not None and name not in data.columns]
        columns = list((data.reset_index(named) if named else data).items())
    elif isinstance(data, dict):
        columns = list(data.items())
    else:
        table = pa.table(data)
        columns = list(zip(table.column_names, table.columns, strict=True))
    return pa.table([_column(values) for _, values in columns], names=[str(name) for name, _ in columns])


def _column(values: Any) -> pa.Array | pa.ChunkedArray:
    """What Parquet cannot hold becomes text, as it would in a saved file. A duration is in milliseconds."""
    try:
        column = values if isinstance(values, pa.ChunkedArray) else pa.array(values, from_pandas=True)
        if pa.types.is_duration(column.type):
            return pc.divide(
                column.cast(pa.duration("ns")).cast(pa.int64()).cast(pa.float64(), safe=False), 1e6
            )
        pq.write_table(pa.table([column[:1]], names=["trial"]), pa.BufferOutputStream())
    except (pa.ArrowException, OverflowError):
        cells = values.to_pylist() if isinstance(values, pa.Array | pa.ChunkedArray) else values
        return pa.array([None if _is_missing(cell) else _as_text(cell) for cell in cells], pa.string())
    return column


def _is_missing(cell: object) -> bool:
    return cell is None or (not isinstance(cell, str) and str(cell) in ("nan", "NaT", "<NA>"))


def _as_text(cell: object) -> str:
    return as_json(cell) if isinstance(cell, dict) else as_written(cell)


def as_list(names: Any) -> Any:
    """Column names may come as a pandas index or an array. Anything else is left for validation."""
    return names.tolist() if hasattr(names, "tolist") and np.ndim(names) else names


def check_names(**names: object) -> None:
    """Raises `InvalidInput`, where a column was passed in place of its name."""
    if wrong := [field for field, name in names.items() if not isinstance(name, str | None)]:
        raise InvalidInput(dict.fromkeys(wrong, "Must be the name of a column of the data."))


def in_keywords(text: str, function: Callable[..., object]) -> str:
    """A remedy names a command's flag, for which `function` has a keyword.

    >>> in_keywords("State it (--split equal), or add --no-op.", lambda split: None)
    'State it (split=equal), or add --no-op.'
    """
    parameters = signature(function).parameters

    def keyword(flag: re.Match[str]) -> str:
        name = flag[1].replace("-", "_")
        if name not in parameters:
            return flag[0]
        if parameters[name].default is False:
            return f"{name}=True{flag[2]}"
        return f"{name}=" if flag[2] else name

    return re.sub(r"(?<![\w-])--([a-z]+(?:-[a-z]+)*)( ?)", keyword, text)


@contextmanager
def refusing_in_keywords(function: Callable[..., object]) -> Iterator[None]:
    try:
        yield
    except InvalidInput as refusal:
        problems = refusal.problems.items()
        raise InvalidInput({name or "data": in_keywords(text, function) for name, text in problems}) from None


class Answer:
    """Printing it, or ending a notebook's cell with it, shows what the command would print."""

    def __init__(self, document: dict[str, Any], lines: Sequence[str]) -> None:
        self._document, self._lines = document, lines

    @property
    def warnings(self) -> list[str]:
        return list(self._document["warnings"])

    def to_dict(self) -> dict[str, Any]:
        """What the command writes to `--out`."""
        return deepcopy(self._document)

    def __repr__(self) -> str:
        return "\n".join([*(f"Warning: {each}" for each in self.warnings), *self._lines])

    def _repr_html_(self) -> str:
        return f'<pre style="white-space: pre-wrap">{escape(repr(self))}</pre>'
