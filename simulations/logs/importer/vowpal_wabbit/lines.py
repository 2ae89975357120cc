"""What both formats share: going through a log's lines, and counting those that are left out."""

import io
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import count

from oo_admin.errors import InvalidInput
from oo_admin.tables.options import refusal

# A line's number, and its values by column.
Decision = tuple[int, dict[str, object]]

NO_DECISION = "Lines that are not decisions"
SEVERAL_SLOTS = "fills several slots at once (CCB or slates)"
CONTINUOUS = "has a continuous action"
_LONGEST_LINE = 4 * 10**6


class LeftOut:
    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._first: dict[str, int] = {}

    def add(self, kind: str, number: int) -> None:
        self._counts[kind] += 1
        self._first.setdefault(kind, number)

    def sentences(self) -> tuple[str, ...]:
        return tuple(
            f"{kind} were left out: {lines:,}, first at line {self._first[kind]}."
            for kind, lines in self._counts.items()
        )


def numbered_lines(data: bytes) -> Iterator[tuple[int, str]]:
    file = io.BytesIO(data if b"\n" in data else data.replace(b"\r", b"\n"))
    for number in count(1):
        if not (line := file.readline(_LONGEST_LINE + 1)):
            return
        if len(line) > _LONGEST_LINE:
            raise refusal(f"Line {number} is over the limit of {_LONGEST_LINE // 10**6} MB a line.")
        yield number, line.decode().strip().lstrip("\ufeff")


@lru_cache(maxsize=64)
def first_actions(how_many: int) -> str:
    """As a JSON list. Vowpal Wabbit numbers actions from 1."""
    return str(list(range(1, how_many + 1)))


def unsupported(number: int, what: str) -> InvalidInput:
    return refusal(f"Line {number} {what}. Only logs that choose one action from a list can be evaluated.")
