"""Dates and times, as UTC. One that names no zone is taken to be in UTC."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from oo_admin.tables.cells import BadCells, blank, mask, matches, reject
from oo_admin.tables.options import DateOrder

Times = NDArray[np.datetime64]

_NOT_A_TIME = "That is not a date or time. Write it like 2024-01-31 or 2024-01-31 14:05:00."
_MOMENT = (
    r"(?i)^(?P<day>[^:]+?)(?:(?:T|,? +)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)"
    r"(?:[.,](?P<fraction>\d{1,6})\d*)?)?[ \x{a0}\x{202f}]*(?P<half>[AP]M)? *(?:Z|UTC|GMT)?"
    r"(?:(?P<sign>[+-])(?P<zone_hour>\d\d):?(?P<zone_minute>\d\d)?)?)?$"
)
# ISO 8601 without separators, as in 20260131T090000.
_BASIC_FORM = r"(?i)^(\d{8}T\d\d)(\d\d)"
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)|(\d{4})(\d\d)(\d\d)")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)")
_NAMED_MONTH = (
    re.compile(r"(?:[a-z]+, )?(?P<day>\d\d?)\.?[ -](?P<month>[a-z]{3,})\.?,?[ -](?P<year>\d{4}|\d\d)"),
    re.compile(r"(?:[a-z]+, )?(?P<month>[a-z]{3,})\.? (?P<day>\d\d?),? (?P<year>\d{4})"),
)
_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_ORDER_NAMES = {"dmy": "day first", "mdy": "month first"}


def typed_times(cells: pa.ChunkedArray) -> Times:
    zone = getattr(cells.type, "tz", None)
    return np.array(cells.cast(pa.timestamp("us", zone), safe=False).cast(pa.timestamp("us")), "M8[us]")


def is_epoch(cells: pa.ChunkedArray) -> bool:
    """Whether most of the text is numbers too long to be dates like 20240131."""
    top = cells.drop_null()[:1_000]
    return bool(2 * matches(top, r"^\d{9,}(?:[.,]\d+)?$|^\d[.,]?\d*[eE]\+?\d+$").sum() > len(top))


def epoch_times(numbers: NDArray[np.float64]) -> Times:
    """Seconds since 1970, or milli-, micro- or nanoseconds: from 1973 on, their size tells which."""
    filled = ~np.isnan(numbers)
    typical = np.median(numbers[filled])
    per_second = next((unit for unit in (1, 1e3, 1e6) if typical < 1e11 * unit), 1e9)
    reject(filled & ((numbers < 1e8 * per_second) | (numbers >= 1e11 * per_second)), _NOT_A_TIME)
    times = np.full(len(numbers), "NaT", "M8[us]")
    times[filled] = np.round(numbers[filled] * (1e6 / per_second)).astype(np.int64).view("M8[us]")
    return times


def parse_times(
    cells: pa.ChunkedArray, order: DateOrder | None, order_of_file: Callable[[], DateOrder | None]
) -> Times:
    """`cells` is text, null where missing."""
    for zone in ("UTC", None):
        with suppress(pa.ArrowInvalid):
            # A failing cast is slow, so the first cells try it alone.
            cells[:100].cast(pa.timestamp("us", zone))
            return typed_times(cells.cast(pa.timestamp("us", zone)))

    filled = ~blank(cells)
    if matches(cells, _BASIC_FORM).any():
        cells = pc.replace_substring_regex(cells, _BASIC_FORM + r"(\d\d)", r"\1:\2:\3")
        cells = pc.replace_substring_regex(cells, _BASIC_FORM, r"\1:\2")
    parts = pc.extract_regex(cells, _MOMENT)
    days = _days(pc.struct_field(parts, "day"))
    reject(filled & np.isnat(days["dmy"]) & np.isnat(days["mdy"]), _NOT_A_TIME)
    chosen = order or _order_shown(days)
    if chosen is None:
        either = filled & (days["dmy"] != days["mdy"])
        chosen = order_of_file() if either.any() else "dmy"
        if chosen is None:
            raise BadCells(
                either,
                "The day or the month could come first, and the rest of the file does not show which. "
                "Set the date order to day first or month first.",
            )
    why = "the date order is set to" if order else "other rows have the"
    reject(filled & np.isnat(days[chosen]), f"That does not fit: {why} {_ORDER_NAMES[chosen]}.")
    return days[chosen] + _since_midnight(parts)


def order_of_column(cells: pa.ChunkedArray) -> DateOrder | None:
    if not matches(cells.drop_null()[:1], f"^{_YEAR_LAST.pattern}").any():
        return None
    days = _days(pc.struct_field(pc.extract_regex(cells, _MOMENT), "day"))
    only_dates = (blank(cells) | ~np.isnat(days["dmy"]) | ~np.isnat(days["mdy"])).all()
    return _order_shown(days) if only_dates else None


def _days(texts: pa.ChunkedArray) -> dict[str, Times]:
    """Each cell's day under each order. A file has few distinct days, so Python can read them."""
    encoded = texts.fill_null("").combine_chunks().dictionary_encode()
    distinct, indices = encoded.dictionary.to_pylist(), np.array(encoded.indices)
    return {
        order: np.array([_day(text.lower(), order) for text in distinct], "M8[us]")[indices]
        for order in _ORDER_NAMES
    }


def _day(text: str, order: str) -> date | None:
    if found := _YEAR_FIRST.fullmatch(text):
        year, month, day = filter(None, found.groups())
    elif found := _YEAR_LAST.fullmatch(text):
        day, month, year = found.group(1, 2, 3) if order == "dmy" else found.group(2, 1, 3)
    elif found := _NAMED_MONTH[0].fullmatch(text) or _NAMED_MONTH[1].fullmatch(text):
        day, word, year = found.group("day", "month", "year")
        month = next((str(number) for number, name in enumerate(_MONTHS, 1) if name.startswith(word)), "0")
    else:
        return None
    century = 0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000
    try:
        return date(century + int(year), int(month), int(day))
    except ValueError:
        return None


def _order_shown(days: dict[str, Times]) -> DateOrder | None:
    not_day_first, not_month_first = np.isnat(days["dmy"]), np.isnat(days["mdy"])
    day_first, month_first = (
        (not_month_first & ~not_day_first).sum(),
        (not_day_first & ~not_month_first).sum(),
    )
    if not day_first and not month_first:
        return None
    return "dmy" if day_first >= month_first else "mdy"


def _since_midnight(parts: pa.ChunkedArray) -> NDArray[np.timedelta64]:
    def text(name: str) -> pa.ChunkedArray:
        return pc.struct_field(parts, name).fill_null("")

    def number(name: str) -> NDArray[np.int64]:
        return np.array(pc.ascii_lpad(text(name), 1, "0").cast(pa.int64()))

    hour, minute, second = number("hour"), number("minute"), number("second")
    zone_hour, zone_minute = number("zone_hour"), number("zone_minute")
    half = pc.ascii_lower(text("half"))
    twelve_hours = ~blank(half)
    impossible = (hour > np.where(twelve_hours, 12, 23)) | (minute > 59) | (second > 59)
    reject(impossible | (zone_hour > 14) | (zone_minute > 59), _NOT_A_TIME)
    hour = np.where(twelve_hours, hour % 12 + 12 * mask(pc.equal(half, "pm")), hour)
    offset = np.where(mask(pc.equal(text("sign"), "-")), -1, 1) * (60 * zone_hour + zone_minute)
    microseconds = np.array(pc.ascii_rpad(text("fraction"), 6, "0").cast(pa.int64()))
    return np.array(((60 * hour + minute - offset) * 60 + second) * 10**6 + microseconds, "m8[us]")
