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

import pyarrow as pa
import pyarrow.parquet as pq

from oo_admin.errors import InvalidInput, one_line

# A pandas or Polars data frame, an Arrow table, a dictionary of columns, or a file's path.
Data = Any

_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")


def source_of(data: Data) -> bytes | Path:
    """A frame goes by way of Parquet, so that it meets the checks that a file does. Raises `InvalidInput`."""
    if isinstance(data, str | os.PathLike):
        return Path(data)
    if not (isinstance(data, dict) or hasattr(data, "__arrow_c_stream__")):
        kinds = "a data frame, an Arrow table, a dictionary of columns or a file"
        raise InvalidInput({"": f"Must be {kinds}, not {type(data).__name__}."})
    sink = pa.BufferOutputStream()
    try:
        table = pa.table(data)
        named = [place for place, name in enumerate(table.column_names) if not _UNNAMED_INDEX.fullmatch(name)]
        pq.write_table(table.select(named).replace_schema_metadata(), sink)
    except (pa.ArrowException, ValueError, TypeError, OverflowError) as error:
        raise InvalidInput({"": f"It cannot be made a table. {one_line(error)}"}) from None
    written: bytes = sink.getvalue().to_pybytes()
    return written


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
