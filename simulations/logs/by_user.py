"""Figures of served decisions that follow from their users' whole logs."""

import sqlite3
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any


class ByUser:
    """A user's decisions are all worked out when the first is asked about.

    The figures wait in a temporary file, so that memory grows with neither users nor decisions.
    """

    def __init__(self, work_out: Callable[[set[str]], Iterable[tuple[Any, ...]]], *names: str) -> None:
        """`work_out` gives a row for each decision of some users: its key, and a figure for each name."""
        self._work_out, self._names = work_out, names
        # An abandoned download is closed by whichever thread collects it.
        self._file = sqlite3.connect("", check_same_thread=False)
        self._file.execute(f"CREATE TABLE figures (decision INTEGER PRIMARY KEY, {', '.join(names)})")

    def of(self, users: Mapping[int, str]) -> dict[int, dict[str, Any]]:
        """`users` has the user of each of some real decisions, by its key. An erased one is left out."""
        known = self._stored(users)
        if new := {user for key, user in users.items() if key not in known}:
            with self._file:
                statement = f"REPLACE INTO figures VALUES (?{', ?' * len(self._names)})"
                self._file.executemany(statement, self._work_out(new))
            return self._stored(users)
        return known

    def close(self) -> None:
        self._file.close()

    def _stored(self, keys: Collection[int]) -> dict[int, dict[str, Any]]:
        places = ",".join("?" * len(keys))
        rows = self._file.execute(f"SELECT * FROM figures WHERE decision IN ({places})", list(keys))
        return {key: dict(zip(self._names, figures, strict=True)) for key, *figures in rows}
