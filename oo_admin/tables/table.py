"""A table that has been read: its columns by type, and refusals that name a row and a column."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from oo_admin.errors import did_you_mean
from oo_admin.tables import cells as cell
from oo_admin.tables.cells import BadCells, Categories, Column, Mask
from oo_admin.tables.ids import SHORTENED, shortened
from oo_admin.tables.lists import parse_lists
from oo_admin.tables.names import column_key, match_key, quoted
from oo_admin.tables.numbers import GLANCE, looks_numeric, mark_of_column, parse_numbers
from oo_admin.tables.options import DateOrder, DecimalMark, ReadOptions, refusal
from oo_admin.tables.times import Times, epoch_times, is_epoch, order_of_column, parse_times, typed_times

__all__ = ["Categories", "Preview", "Table"]

_NEEDED = "A value is needed."
_LISTED_COLUMNS = 20


@dataclass(frozen=True)
class Preview:
    columns: tuple[str, ...]
    rows: list[tuple[int, tuple[str, ...]]]
    unit: str
    sheet: str
    other_sheets: tuple[str, ...]


@dataclass(frozen=True)
class Origin:
    # What the user calls a record of this file.
    unit: str = "Row"
    sheet: str = ""
    # Whoever separates fields with commas, or writes JSON, means 1.234 as a fraction.
    writes_points: bool = False
    other_sheets: tuple[str, ...] = ()
    # Sentences on how the file was read, and on what that may have cost.
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    # The header of each part that the file's format itself gives to a column.
    roles: Mapping[str, str] = field(default_factory=dict)


class Table:
    """A column's name matches in any case and spacing. Whatever is refused raises `InvalidInput`."""

    def __init__(
        self, columns: Sequence[Column], row_numbers: NDArray[np.int64], origin: Origin, options: ReadOptions
    ) -> None:
        self.columns = tuple(column.name for column in columns)
        self._by_key = {match_key(column.name): column for column in columns}
        self._row_numbers = row_numbers
        self.origin = origin
        self._options = options

    def __len__(self) -> int:
        return len(self._row_numbers)

    def __contains__(self, name: str) -> bool:
        return match_key(name) in self._by_key

    def find(self, *names: str) -> str | None:
        """The header of the first of these columns that the file has."""
        return next((self._column(name).name for name in names if name in self), None)

    def require(self, *names: str) -> None:
        if absent := [name for name in names if name not in self]:
            listed = ", ".join(map(quoted, self.columns[:_LISTED_COLUMNS]))
            rest = len(self.columns) - _LISTED_COLUMNS
            others = {column_key(name) for name in self.columns} - set(map(column_key, names))
            raise refusal(
                f"The file has no column {' or '.join(map(quoted, absent))}."
                f"{did_you_mean(absent[0], sorted(others))} "
                f"Its columns are {listed}{f' and {rest:,} more' if rest > 0 else ''}."
            )

    def row_number(self, index: int) -> int:
        return int(self._row_numbers[index])

    def place(self, index: int) -> str:
        return f"{self.origin.unit} {self.row_number(index)}"

    def refuse(self, bad: Mask, name: str, message: str) -> None:
        """If any row is `bad`, names the first with its value. `message` is a sentence that says why."""
        if not bad.any():
            return
        index, more, column = int(bad.argmax()), int(bad.sum()) - 1, self._column(name)
        [value] = _shown(column.cells[index : index + 1])
        state = f"has {quoted(value)}" if value else "is empty"
        unit = self.origin.unit.lower()
        others = f" {more:,} more {f'{unit} is' if more == 1 else f'{unit}s are'} like it." if more else ""
        raise refusal(f"{self.place(index)}, column {quoted(column.name)}, {state}. {message}{others}")

    @contextmanager
    def naming(self, name: str) -> Iterator[None]:
        """Turns `BadCells` into a refusal."""
        try:
            yield
        except BadCells as error:
            self.refuse(error.bad, name, str(error))

    def head(self, rows: int = 10) -> Preview:
        texts = zip(*(_shown(column.cells[:rows]) for column in self._by_key.values()), strict=True)
        numbered = list(zip(self._row_numbers[:rows].tolist(), texts, strict=True))
        return Preview(self.columns, numbered, self.origin.unit, self.origin.sheet, self.origin.other_sheets)

    def missing(self, name: str) -> Mask:
        return cell.missing(self._column(name).cells)

    def verbatim(self, name: str) -> list[str]:
        """Each cell as the file has it."""
        return _shown(self._column(name).cells)

    def categories(self, name: str, required: bool = False, *, keep_words: bool = False) -> Categories:
        """In a required column, or with `keep_words`, `None` and `NA` are names like any other."""
        cells = self._column(name).cells
        absent = cell.missing(cells, keep_words=required or keep_words)
        if required:
            self.refuse(absent, name, _NEEDED)
        return cell.as_categories(cell.without(cells, absent))

    def ids(self, name: str) -> Categories:
        """Every row needs one, with all its digits."""
        ids = self.categories(name, required=True)
        self.refuse(shortened(ids.labels)[ids.codes], name, SHORTENED)
        return ids

    def numbers(self, name: str, required: bool = False) -> NDArray[np.float64]:
        """NaN where the value is missing. A column of true and false gives 1 and 0."""
        column = self._column(name)
        if _is_numeric(column.cells.type):
            numbers = np.array(column.cells.cast(pa.float64(), safe=False), dtype=np.float64)
        else:
            with self.naming(name):
                numbers = parse_numbers(_written(column), self._options.decimal, self._mark_of_file)
            if column.native is not None:
                numbers = np.where(np.isnan(column.native), numbers, column.native)
        self.refuse(np.isinf(numbers), name, "That is not a finite number.")
        if required:
            self.refuse(np.isnan(numbers), name, "A number is needed.")
        return numbers

    def booleans(self, name: str, default: bool | None = None) -> Mask:
        """Without a default, a missing value is refused."""
        cells, absent = cell.as_text(self._column(name).cells), self.missing(name)
        true, false = cell.truth(cells)
        true |= cell.matches(cells, r"^1(?:[.,]0)?$")
        false |= cell.matches(cells, r"^0(?:[.,]0)?$")
        allowed = true | false if default is None else true | false | absent
        self.refuse(~allowed, name, "Write true or false, yes or no, or 1 or 0.")
        return true | absent if default else true

    def times(self, name: str, required: bool = False) -> Times:
        """In UTC, to the microsecond. NaT where the value is missing."""
        cells, absent = self._column(name).cells, self.missing(name)
        if required:
            self.refuse(absent, name, _NEEDED)
        if pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type):
            return typed_times(cells)
        texts = cell.without(cell.as_text(cells), absent)
        with self.naming(name):
            if is_epoch(texts):
                return epoch_times(self.numbers(name))
            return parse_times(texts, self._options.date_order, lambda: self._order_of_file)

    def covariate(self, name: str) -> NDArray[np.float64] | Categories:
        """Numbers if every value is one, or is true or false. Codes like 007 are categories."""
        column = self._column(name)
        if _is_numeric(column.cells.type):
            return self.numbers(name)
        filled = ~self.missing(name)
        texts = cell.without(cell.as_text(column.cells), ~filled)
        distinct = pa.chunked_array([pc.unique(texts).drop_null()])
        true, false = cell.truth(distinct)
        # A lone F or N is more likely a sex or a region than an answer.
        if (true | false).all() and (true.any() == false.any() or cell.matches(distinct, "..").all()):
            return self.numbers(name)
        numeric = looks_numeric(distinct)
        if not cell.matches(distinct[:GLANCE], r"^0\d+$").any():
            if numeric.all():
                return self.numbers(name)
            words = cell.mask(pc.is_in(texts, distinct.filter(~numeric).combine_chunks()))
            # Otherwise one slip would turn a measurement into hundreds of categories.
            if numeric.sum() > 10 and words.sum() <= 0.1 * filled.sum():
                self.refuse(
                    words, name, "The rest of the column holds numbers. Correct it, or leave it empty."
                )
        return self.categories(name)

    def lists(self, name: str) -> pa.ChunkedArray:
        """Null where the value is missing. A cell of text holds its list as JSON."""
        with self.naming(name):
            return parse_lists(cell.without(self._column(name).cells, self.missing(name)))

    def _column(self, name: str) -> Column:
        self.require(name)
        return self._by_key[match_key(name)]

    def _mark_of_file(self, has_commas: bool) -> DecimalMark | None:
        if len(self._marks_shown) == 1:
            return next(iter(self._marks_shown))
        return "." if self.origin.writes_points and not has_commas else None

    @cached_property
    def _marks_shown(self) -> set[DecimalMark]:
        return {mark for cells in self._written_columns() if (mark := mark_of_column(cells))}

    @cached_property
    def _order_of_file(self) -> DateOrder | None:
        orders = {order for cells in self._written_columns() if (order := order_of_column(cells))}
        return orders.pop() if len(orders) == 1 else None

    def _written_columns(self) -> Iterator[pa.ChunkedArray]:
        return (_written(column) for column in self._by_key.values() if column.is_text)


def _written(column: Column) -> pa.ChunkedArray:
    """The values that the file holds as text."""
    skipped = cell.missing(column.cells)
    if column.native is not None:
        skipped |= ~np.isnan(column.native)
    return cell.without(cell.as_text(column.cells), skipped)


def _is_numeric(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind))


def _shown(cells: pa.ChunkedArray) -> list[str]:
    return [text or "" for text in cell.as_text(cells).to_pylist()]
