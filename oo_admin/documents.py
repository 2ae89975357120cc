"""How much a JSON or TOML document holds, told from its text.

Parsed and validated, the two bytes of `{}` can take a thousand times as many, so bytes alone are no limit.
"""

import re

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


def _check_count(bare: str, marks: str, most_values: int) -> None:
    if sum(map(bare.count, marks)) > most_values:
        raise InvalidInput({"": f"The content is over the limit of {most_values:,} values."})
