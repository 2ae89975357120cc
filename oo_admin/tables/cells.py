"""A column as a file holds it, and its cells as text."""

import json
import unicodedata
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from oo_admin.text import storable

Mask = NDArray[np.bool_]

_NO_VALUE = ["null", "nan", "n/a", "#n/a", "<na>", "nat", "\\n", "(null)", "#null!"]
# These can be real names too, of a treatment or a region.
_MAYBE_NO_VALUE = ["na", "n.a.", "none", "nil", "-", "--", "–", "—", ".", "?"]
_LONGEST_SPELLING = max(map(len, _NO_VALUE + _MAYBE_NO_VALUE))
_TRUE = ["true", "t", "yes", "y", "on", "wahr", "vrai", "verdadero", "ja", "oui"]
_FALSE = ["false", "f", "no", "n", "off", "falsch", "faux", "falso", "nein", "non"]


class BadCells(Exception):
    def __init__(self, bad: Mask, message: str) -> None:
        """The table turns it into a refusal that names the first of these rows."""
        super().__init__(message)
        self.bad = bad


def reject(bad: Mask, message: str) -> None:
    if bad.any():
        raise BadCells(bad, message)


@dataclass(frozen=True)
class Column:
    name: str
    cells: pa.ChunkedArray
    # Where text and numbers share a column, the numbers (NaN elsewhere). No decimal mark applies to them.
    native: NDArray[np.float64] | None = None

    @property
    def is_text(self) -> bool:
        return bool(pa.types.is_string(self.cells.type))


@dataclass(frozen=True)
class Categories:
    """`codes` index the sorted `labels`, and are -1 where a value is missing."""

    codes: NDArray[np.int32]
    labels: tuple[str, ...]


def mask(flags: pa.ChunkedArray) -> Mask:
    return np.array(flags.fill_null(False), dtype=bool)


def matches(cells: pa.ChunkedArray, pattern: str) -> Mask:
    return mask(pc.match_substring_regex(cells, pattern))


def without(cells: pa.ChunkedArray, unwanted: Mask) -> pa.ChunkedArray:
    return pc.if_else(pa.array(unwanted), None, cells) if unwanted.any() else cells


def blank(cells: pa.ChunkedArray) -> Mask:
    if pa.types.is_string(cells.type):
        return ~mask(pc.not_equal(cells, ""))
    return mask(pc.is_null(cells, nan_is_null=True))


def missing(cells: pa.ChunkedArray, *, keep_words: bool = False) -> Mask:
    found = blank(cells)
    if pa.types.is_string(cells.type):
        short = mask(pc.less_equal(pc.binary_length(cells), _LONGEST_SPELLING))
        found[short] |= _among(cells.filter(short), _NO_VALUE + ([] if keep_words else _MAYBE_NO_VALUE))
    return found


def truth(cells: pa.ChunkedArray) -> tuple[Mask, Mask]:
    """Where text says true, and where it says false."""
    return _among(cells, _TRUE), _among(cells, _FALSE)


def as_text(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_nested(cells.type):
        texts = [None if value is None else as_json(value) for value in cells.to_pylist()]
        return pa.chunked_array([texts], pa.string())
    if pa.types.is_floating(cells.type):
        # An id column with gaps is often saved as floats. Arrow would write a long one with an exponent.
        whole = pc.and_(pc.equal(pc.floor(cells), cells), pc.less(pc.abs(cells), 2.0**53))
        digits = pc.if_else(whole, cells, None).cast(pa.int64()).cast(pa.string())
        return pc.coalesce(digits, cells.cast(pa.string()))
    return cells.cast(pa.string())


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def as_categories(cells: pa.ChunkedArray) -> Categories:
    encoded = as_text(cells).combine_chunks().dictionary_encode()
    labels, indices = encoded.dictionary, encoded.indices
    if (tidied := _tidied(labels)) is not labels:
        merged = tidied.dictionary_encode()
        labels, indices = merged.dictionary, merged.indices.take(indices)
    order = pc.sort_indices(labels)
    codes = pc.sort_indices(order).cast(pa.int32()).take(indices).fill_null(-1)
    return Categories(np.array(codes), tuple(labels.take(order).to_pylist()))


def codes_among(texts: pa.ChunkedArray, labels: tuple[str, ...]) -> NDArray[np.int32]:
    """Each text's code among the labels of some `Categories`, or -1."""
    tidied = pa.chunked_array(map(_tidied, texts.chunks), pa.string())
    return np.array(pc.index_in(tidied, pa.array(labels, pa.string())).fill_null(-1), np.int32)


def _tidied(texts: pa.Array) -> pa.Array:
    untidy = matches(texts, r"[^ -~]|^'")
    if not untidy.any():
        return texts
    tidied = pa.array([_tidy(text) for text in texts.filter(untidy).to_pylist()], pa.string())
    return pc.replace_with_mask(texts, pa.array(untidy), tidied)


def _among(cells: pa.ChunkedArray, words: list[str]) -> Mask:
    return mask(pc.is_in(pc.ascii_lower(cells), pa.array(words)))


def _tidy(label: str) -> str:
    # The console's own downloads put an apostrophe before what looks like a formula.
    if label.startswith(("'=", "'+", "'-", "'@")):
        label = label[1:]
    label = label.replace("\r\n", "\n").replace("\r", "\n").replace("\u00a0", " ")
    return unicodedata.normalize("NFC", storable(label))
