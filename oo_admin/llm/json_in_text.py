"""Finding JSON in what a model wrote."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

# A bracket before something that could start JSON, or close it.
_OPENING = re.compile(r'\{\s*["}]|\[\s*(?:[-\d"\[\]{]|true|false|null|NaN|Infinity)')
# A failed attempt can cost as much as the whole text, so an answer of endless brackets is given up on.
_MOST_FALSE_STARTS = 2_000
_DECODER = json.JSONDecoder(strict=False)


def without_thinking(text: str) -> str:
    """What follows the model's `<think>` block, whose drafts are not its answer.

    Some servers put the opening tag in the prompt, so the closing one is enough.
    """
    with suppress(ValueError, RecursionError):
        # In a text that is all JSON, a tag is part of a string.
        _DECODER.decode(text)
        return text
    return text.rpartition("</think>")[2].partition("<think>")[0]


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
