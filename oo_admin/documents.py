"""How much a JSON or TOML document holds, told from its text, and which keys it repeats.

Parsed and validated, the two bytes of `{}` can take a thousand times as many, so bytes alone are no limit.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

from oo_admin.errors import InvalidInput

# An unclosed string runs to the end of its line or file. The parser will name that fault.
_STRING = r'"(?:[^"\\\n]++|\\.)*+"?'
_IN_JSON = re.compile(_STRING)
_IN_TOML = re.compile(
    rf'''"""(?:[^"\\]++|\\[\s\S]|"(?!""))*+"{{0,5}}|'{{3}}(?:[^']++|'(?!''))*+'{{0,5}}|{_STRING}|'[^'\n]*+'?|#.*'''
)
# Python's TOML parser keeps every beginning of a dotted key, so memory grows with the square of the parts.
_MOST_KEY_PARTS = 16
_LONG_KEY = re.compile(rf"(?:\.[ \t]*+[\w-]++[ \t]*+){{{_MOST_KEY_PARTS}}}")
_REPEATS_NAMED = 20
_REPEATED = object()


class RepeatedKeys(InvalidInput):
    """A JSON parser would keep one of their values, and lose the others without a word."""


def check_json(text: str, most_values: int) -> None:
    """Raises `InvalidInput`."""
    _check_count(_IN_JSON.sub("", text), ",[{", most_values)


def check_toml(text: str, most_values: int) -> None:
    """Raises `InvalidInput`."""
    bare = _IN_TOML.sub(lambda found: "s" + "\n" * found[0].count("\n"), text)
    if key := _LONG_KEY.search(bare):
        line = bare.count("\n", 0, key.start()) + 1
        raise InvalidInput({"": f"The key on line {line} has more than {_MOST_KEY_PARTS} dotted parts."})
    _check_count(bare, ",[{=.", most_values)


def refuse_repeats(text: str, under: str | None = None) -> None:
    """In valid JSON: anywhere, or only inside the fields named `under`. Raises `RepeatedKeys`."""
    paths = _repeats(json.loads(text, object_pairs_hook=_marking_repeats))
    wanted = (".".join(map(str, path)) for path in paths if under is None or under in path)
    # An escape in JSON can make half a character, which no page or terminal can show.
    if repeats := [path.encode(errors="replace").decode() for path in islice(wanted, _REPEATS_NAMED)]:
        raise RepeatedKeys(dict.fromkeys(repeats, "Is given more than once."))


def _marking_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    times = Counter(key for key, _ in pairs)
    return {key: value if times[key] == 1 else _REPEATED for key, value in pairs}


def _repeats(value: Any, *path: str | int) -> Iterator[tuple[str | int, ...]]:
    if value is _REPEATED:
        yield path
    elif isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _repeats(inner, *path, key)


def _check_count(bare: str, marks: str, most_values: int) -> None:
    if sum(map(bare.count, marks)) > most_values:
        raise InvalidInput({"": f"The content is over the limit of {most_values:,} values."})
