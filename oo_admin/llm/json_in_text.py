"""Finding JSON in what a model wrote."""

import json
import re
from collections.abc import Iterator
from typing import Any

# A bracket before something that could start JSON, or close it.
_OPENING = re.compile(r'\{\s*["}]|\[\s*(?:[-\d"\[\]{]|true|false|null|NaN|Infinity)')
# A failed attempt can cost as much as the whole text, so an answer of endless brackets is given up on.
_MOST_FALSE_STARTS = 2_000
_DECODER = json.JSONDecoder(strict=False)


def json_values(text: str) -> Iterator[Any]:
    """Each outermost object or array amid prose and code fences, in order.

    The whole values inside a broken one are found too. Numbers can be NaN or infinite.
    """
    position = false_starts = 0
    while false_starts < _MOST_FALSE_STARTS and (opening := _OPENING.search(text, position)):
        try:
            value, position = _DECODER.raw_decode(text, opening.start())
        except (ValueError, RecursionError):
            position = opening.start() + 1
            false_starts += 1
        else:
            yield value
