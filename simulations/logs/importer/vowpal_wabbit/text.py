"""The text format: `action:cost:probability | features`, a line for each decision or for each action."""

import re
from collections.abc import Iterator
from itertools import groupby, islice

from oo_admin.tables.names import quoted
from oo_admin.tables.options import refusal
from simulations.logs.importer.vowpal_wabbit.lines import (
    CONTINUOUS,
    NO_DECISION,
    SEVERAL_SLOTS,
    Decision,
    LeftOut,
    first_actions,
    numbered_lines,
    unsupported,
)

ROLES = {"action": "action", "cost": "cost", "propensity": "probability", "candidates": "candidates"}

_LABEL = r"[^\s:|,;\"]+:[-+]?[\d.][\d.eE+-]*:[\d.][\d.eE+-]*"
_LABELLED = re.compile(rf"(?:[^\s|]+\s+)*?{_LABEL}(?:\s[^|]*)?\|")
_OTHER_KIND = re.compile(r"(?:(?:ccb|slates) (?:shared|action|slot)|(ca) \S+:)[^|]*\|")
# The header of a table that is separated by | is none of these.
_UNLABELLED = re.compile(r"(?:shared\s[^|]*|shared|[\d\s]*(?:'\S*\s*)?)\|(?:\S*\s|$)")
_TOP_LINES = 5_000


def is_text(top: bytes) -> bool:
    lines = [line for _, line in numbered_lines(top) if "|" in line and not line.startswith("#")]
    if not lines:
        return False
    if _OTHER_KIND.match(lines[0]) or _LABELLED.match(lines[0]):
        return True
    return bool(_UNLABELLED.match(lines[0])) and any(map(_LABELLED.match, lines))


def text_decisions(data: bytes, left_out: LeftOut) -> Iterator[Decision]:
    heads = _heads(data, left_out)
    return _of_blocks(heads, left_out) if _has_blocks(data) else _of_lines(heads, left_out)


def _heads(data: bytes, left_out: LeftOut) -> Iterator[tuple[int, list[str] | None]]:
    """Each line's words before its features, without its tag. None for a blank line."""
    for number, line in numbered_lines(data):
        head, bar, _ = line.partition("|")
        if not line:
            yield number, None
        elif line.startswith("#") or not (bar or re.match(r"\d+:", line)):
            left_out.add(NO_DECISION, number)
        elif not bar:
            raise refusal(f"Line {number} has no | after its label. Is the file cut off?")
        elif other := _OTHER_KIND.match(line):
            raise unsupported(number, CONTINUOUS if other[1] else SEVERAL_SLOTS)
        else:
            words = head.split()
            touches_bar = words and not head[-1].isspace()
            if touches_bar and words != ["shared"] and not (len(words) == 1 and ":" in words[0]):
                words.pop()
            yield number, [word for word in words if not word.startswith("'")]


def _has_blocks(data: bytes) -> bool:
    """Whether each action has a line of its own features, and a blank line ends the decision."""
    top = [words for _, words in islice(_heads(data, LeftOut()), _TOP_LINES)]
    if any(words and words[0] == "shared" for words in top):
        return True
    votes = 0
    for _, block in groupby(top, lambda words: words is None):
        labelled = [":" in "".join(words) for words in block if words is not None]
        votes += -1 if sum(labelled) > 1 else sum(labelled) * (len(labelled) > 1)
    return votes > 0


def _of_lines(heads: Iterator[tuple[int, list[str] | None]], left_out: LeftOut) -> Iterator[Decision]:
    for number, words in heads:
        if words is None:
            continue
        if words[:1] == ["shared"]:
            raise refusal(f"Line {number} is a shared line, but the decisions before it take one line each.")
        if decision := _label(number, words):
            # Beside the label stand the other actions that were allowed.
            if len(words) > 1:
                decision["candidates"] = _allowed(number, words)
            yield number, decision
        else:
            left_out.add(NO_DECISION, number)


def _of_blocks(heads: Iterator[tuple[int, list[str] | None]], left_out: LeftOut) -> Iterator[Decision]:
    for is_blank, block in groupby(heads, lambda head: head[1] is None):
        if is_blank:
            continue
        chosen, actions, start = None, 0, 0
        for number, words in block:
            assert words is not None
            start, is_shared = start or number, words[:1] == ["shared"]
            decision = None if is_shared else _label(number, words)
            if (is_shared and number != start) or (decision and chosen):
                raise refusal(f"Line {number} belongs to another decision. Put a blank line between the two.")
            actions += not is_shared
            if decision:
                if len(words) > 1:
                    raise _extra_word(number, next(word for word in words if ":" not in word))
                # The number in such a label means nothing: the line that carries it is the action.
                chosen = number, decision | {"action": actions}
        if chosen:
            yield chosen[0], chosen[1] | {"candidates": first_actions(actions)}
        else:
            left_out.add("Sets of actions with no label, which are not decisions,", start)


def _label(number: int, words: list[str]) -> dict[str, object] | None:
    labels = [word.split(":") for word in words if ":" in word]
    if not labels:
        return None
    if len(labels) > 1 or len(labels[0]) != 3:
        raise refusal(
            f"Line {number} has {quoted(' '.join(words))}. A decision has one label, action:cost:probability."
        )
    return dict(zip(("action", "cost", "probability"), labels[0], strict=True))


def _allowed(number: int, words: list[str]) -> list[str]:
    actions = [word.partition(":")[0] for word in words]
    numbered = next(word for word in words if ":" in word)[0].isdigit()
    seen = set()
    for action in actions:
        if action in seen or (numbered and not action.isdigit()):
            raise _extra_word(number, action)
        seen.add(action)
    return actions


def _extra_word(number: int, word: str) -> Exception:
    return refusal(
        f"Line {number} has {quoted(word)} beside its label. If that is an importance weight, the log cannot "
        "be evaluated: every decision must count the same. If it is a tag, start it with an apostrophe."
    )
