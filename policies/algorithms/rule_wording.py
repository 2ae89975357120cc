"""A rule's conditions in words. `rule_text` reads them back."""

import numpy as np

DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
DAY_GROUPS = {"weekdays": (0, 1, 2, 3, 4), "weekends": (5, 6)}


def when(hours: tuple[int, int] | None, weekdays: tuple[int, ...] | None) -> str:
    parts = [f"on {_days(weekdays)}"] if weekdays else []
    if hours:
        start, end = (f"{hour:02}:00" for hour in hours)
        if hours[0] == 0:
            parts.append(f"before {end}")
        else:
            parts.append(f"from {start}" if hours[1] == 24 else f"from {start} to {end}")
    return " ".join(parts)


def tasks(
    priority: tuple[int, int] | None, overdue: bool | None, min_age: float | None, max_age: float | None
) -> str:
    levels = "priority " + "–".join(map(str, dict.fromkeys(priority))) if priority else ""
    age = _age(min_age, max_age)
    if overdue is None and not age:
        return levels
    parts = ["overdue tasks" if overdue else "tasks", levels and f"of {levels}"]
    if overdue is False:
        parts.append(f"that are not overdue and {age}" if age else "that are not overdue")
    elif age:
        parts.append(f"that are {age}" if levels else age)
    return " ".join(filter(None, parts))


def _days(weekdays: tuple[int, ...]) -> str:
    for name, days in DAY_GROUPS.items():
        if days == weekdays:
            return name
    *others, last = (f"{DAYS[day]}s" for day in weekdays)
    return f"{', '.join(others)} and {last}" if others else last


def _age(least: float | None, under: float | None) -> str:
    bounds = [
        f"{words} {np.format_float_positional(days, trim='-')}"
        for words, days in (("at least", least), ("under", under))
        if days
    ]
    return f"{' and '.join(bounds)} {'day' if (under or least) == 1 else 'days'} old" if bounds else ""
