"""The table that `make bench` prints."""

import os
import platform
import re
import sqlite3
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

_PACKAGES = ("oo-admin", "numpy", "pyarrow", "django", "celery")


@dataclass(frozen=True)
class Row:
    """A row without a target is there for context."""

    measure: str
    figure: str
    target: str = ""
    met: bool | None = None


def report(rows: list[Row], quick: bool) -> str:
    lines = ["**Quick mode: reduced sizes. Do not quote these figures.**", ""] if quick else []
    lines += [_machine(), "", "| measure | figure | target | met or missed |", "| --- | --- | --- | --- |"]
    for row in rows:
        outcome = "" if row.met is None else "not judged" if quick else "met" if row.met else "**missed**"
        lines.append(f"| {row.measure} | {row.figure} | {row.target} | {outcome} |")
    return "\n".join(lines)


def _machine() -> str:
    model = re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())
    packages = ", ".join(f"{name} {version(name)}" for name in _PACKAGES)
    return (
        f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores. "
        f"Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}, {packages}."
    )
