"""Numbers, with either decimal mark."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from oo_admin.tables.cells import BadCells, Mask, blank, matches, reject, truth, without
from oo_admin.tables.options import DecimalMark

# This many cells at the top of a column are enough to take a short cut, or to rule one out.
GLANCE = 1_000
_EXPONENT = r"(?:[eE][+-]?\d+)?"
_LEAD, _THREE = r"[1-9]\d{0,2}", r"\d{3}"
_LAKHS = rf"[1-9]\d?(?:,\d\d)+,{_THREE}"
_PATTERNS = {
    ".": rf"^[+-]?(?:(?:\d+|{_LEAD}(?:[, ]{_THREE})+|{_LAKHS})(?:\.\d*)?|\.\d+){_EXPONENT}$",
    ",": rf"^[+-]?(?:(?:\d+|{_LEAD}(?:[. ]{_THREE})+)(?:,\d*)?|,\d+){_EXPONENT}$",
}
_RESPELLINGS = [
    ("[\u2212\u2013]", "-"),
    ("(\\d)[\u00a0\u2009\u202f'\u2019](\\d)", r"\1 \2"),
    (r"^\((.+)\)$", r"-\1"),
    (r"^(.+)-$", r"-\1"),
    ("[ \u00a0\u202f]?%$", "e-2"),
]
# As East Asian keyboards type digits and signs. Normalising any other cell would turn 2² into 22.
_FULL_WIDTH = "^[ -~]*[\uff01-\uff5e][ -~\uff01-\uff5e\u2212]*$"
_MARK_NAMES = {".": "point", ",": "comma"}


def parse_numbers(
    cells: pa.ChunkedArray, mark: DecimalMark | None, mark_of_file: Callable[[bool], DecimalMark | None]
) -> NDArray[np.float64]:
    """`cells` is text, null where missing. `mark_of_file` is told whether the cells have commas."""
    if mark != "," and (plain := _plain(cells)) is not None:
        return plain
    filled = ~blank(cells)
    true, false = truth(cells)
    if np.array_equal(true | false, filled):
        return np.where(filled, true, np.nan)

    cells = _respelt(cells)
    fits = _fits(cells)
    if (wrong := filled & ~fits["."] & ~fits[","]).any():
        is_money = matches(cells, r"\p{Sc}")[wrong.argmax()]
        reject(wrong, f"That is not a number.{' Remove the currency sign.' if is_money else ''}")
    chosen = mark or _mark_shown(fits)
    if chosen is None:
        either = matches(cells, "[.,]")
        chosen = mark_of_file(bool(matches(cells, ",").any())) if either.any() else "."
        if chosen is None:
            raise BadCells(
                either,
                "Its mark could be a decimal mark or separate thousands, and the rest of the file does not "
                "show which. Set the decimal mark to point or comma.",
            )
    why = "the decimal mark is set to a" if mark else "other rows have a decimal"
    reject(filled & ~fits[chosen], f"That does not fit: {why} {_MARK_NAMES[chosen]}.")
    bare = pc.replace_substring_regex(cells, "[+, ]" if chosen == "." else "[+. ]", "")
    return _floats(pc.replace_substring(bare, ",", "."))


def looks_numeric(cells: pa.ChunkedArray) -> Mask:
    if _plain(cells) is not None:
        return ~blank(cells)
    fits = _fits(_respelt(cells))
    return fits["."] | fits[","]


def mark_of_column(cells: pa.ChunkedArray) -> DecimalMark | None:
    """The mark that a column shows, provided that it holds only numbers."""
    for part in (cells[:GLANCE], cells):
        fits = _fits(_respelt(part))
        if not (fits["."] | fits[","] | blank(part)).all():
            return None
    return _mark_shown(fits)


def _plain(cells: pa.ChunkedArray) -> NDArray[np.float64] | None:
    """The short cut for a column as programs write it, unless its points might separate thousands."""
    with suppress(pa.ArrowInvalid):
        numbers = _floats(cells)
        top = cells[:GLANCE]
        if _mark_shown(_fits(top)) == "." or not pc.any(pc.match_substring(cells, ".")).as_py():
            return numbers
    return None


def _floats(cells: pa.ChunkedArray) -> NDArray[np.float64]:
    return np.array(cells.cast(pa.float64()), dtype=np.float64)


def _respelt(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    if matches(cells, r"[^\d.,eE+-]|-$").any():
        if (wide := matches(cells, _FULL_WIDTH)).any():
            cells = pc.if_else(pa.array(wide), pc.utf8_normalize(cells, "NFKC"), cells)
        for pattern, replacement in _RESPELLINGS:
            cells = pc.replace_substring_regex(cells, pattern, replacement)
    return without(cells, blank(cells))


def _fits(cells: pa.ChunkedArray) -> dict[str, Mask]:
    return {mark: matches(cells, pattern) for mark, pattern in _PATTERNS.items()}


def _mark_shown(fits: dict[str, Mask]) -> DecimalMark | None:
    """By majority, so that the odd cell is the one that gets refused."""
    points, commas = (fits["."] & ~fits[","]).sum(), (fits[","] & ~fits["."]).sum()
    if not points and not commas:
        return None
    return "." if points >= commas else ","
