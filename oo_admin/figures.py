"""Numbers and durations as people read them, for pages, sentences and the terminal alike."""

import math
from datetime import timedelta
from decimal import Decimal

MISSING = "–"
MINUS = "−"
# Anything smaller shows as zero.
_NOISE = 5e-7


def number(value: float | None, digits: int | None = None) -> str:
    """With `digits` decimals. By default three, fewer for large values, and up to six for tiny ones.

    A value too small for two or more `digits` gets the default, so that it does not read as zero.
    """
    if value is None or not math.isfinite(value):
        return MISSING
    if digits is None:
        digits = 0 if isinstance(value, int) else _decimals(abs(value))
    elif digits >= 2 and _NOISE <= abs(value) < 10**-digits:
        digits = max(digits, _decimals(abs(value)))
    rounded = round(value, digits)
    return f"{MINUS if rounded < 0 else ''}{abs(rounded):,.{digits}f}"


def signed(value: float | None, digits: int | None = None) -> str:
    """A difference. What shows as zero has no sign."""
    text = number(value, digits)
    return f"+{text}" if text[0].isdigit() and text.strip("0.") else text


def percent(share: float | None, digits: int = 1) -> str:
    if share is None or not math.isfinite(share):
        return MISSING
    if digits and share >= _NOISE and not round(100 * share, digits):
        return f"<{number(10**-digits, digits)}%"
    return f"{number(100 * share, digits)}%"


def in_full(value: float) -> str:
    """Every digit, and no exponent."""
    return f"{Decimal(str(value)).normalize():,f}"


def duration(span: float | timedelta | None) -> str:
    """Seconds or a timedelta, in words."""
    seconds = span.total_seconds() if isinstance(span, timedelta) else span
    if seconds is None or not math.isfinite(seconds):
        return MISSING
    if seconds < 1:
        return "under a second"
    if round(seconds) < 60:
        return f"{round(seconds)} s"
    if (minutes := round(seconds / 60)) < 60:
        return f"about {minutes} min"
    hours, minutes = divmod(minutes, 60)
    if hours >= 48:
        return f"about {round(hours / 24)} days"
    return f"about {hours} h {minutes} min" if minutes else f"about {hours} h"


def _decimals(size: float) -> int:
    if size < _NOISE:
        return 3
    if size < 0.001:
        return min(6, 1 - math.floor(math.log10(size)))
    return 3 if size < 10 else 1 if size < 1000 else 0
