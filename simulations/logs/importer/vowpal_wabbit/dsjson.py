"""The dsjson format: a JSON object on each line, with the label in fields such as `_label_cost`."""

import json
import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import Any

from oo_admin.tables.names import match_key, quoted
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

ROLES = {
    "action": "_label_Action",
    "cost": "_label_cost",
    "propensity": "_label_probability",
    "candidates": "a",
}

_MARK = re.compile(
    rb'^[ \t]*\{(?:[^\n]*?"_(?:label_cost|label_probability|label_ca|slots)"\s*:)', re.MULTILINE
)
_SHOWN_COLUMNS = 200
_key = lru_cache(maxsize=4_096)(match_key)


def is_dsjson(top: bytes) -> bool:
    return bool(_MARK.search(top))


def dsjson_decisions(data: bytes, left_out: LeftOut, wanted: Collection[str] | None) -> Iterator[Decision]:
    """With the label come the `wanted` fields, or for None as many as a preview can show."""
    others = None if wanted is None else set(map(match_key, wanted)) - set(map(match_key, ROLES.values()))
    shown: set[str] = set()
    first_drop = None
    for number, event in _events(data, left_out):
        drop = _chance_of_drop(number, event)
        first_drop = first_drop or (number, drop)
        if drop != first_drop[1]:
            raise refusal(
                f"Line {number} has a pdrop of {drop:g}, and line {first_drop[0]} of {first_drop[1]:g}. "
                "Decisions were dropped at different rates, so those that are left do not stand for all. "
                "Use the log from before the dropping, or a period with one pdrop."
            )
        decision = _label(event)
        for name, value in _fields(event) if others is None or others else ():
            if others is None and len(shown) < _SHOWN_COLUMNS:
                shown.add(name)
            if name in shown or _key(name) in (others or ()):
                decision.setdefault(name, value)
        yield number, decision


def _events(data: bytes, left_out: LeftOut) -> Iterator[tuple[int, dict[str, Any]]]:
    """Those that are decisions of one action, with a cost."""
    for number, line in numbered_lines(data):
        if not line:
            continue
        event = _parsed(number, line) if line.startswith("{") or '"_label_' in line else {}
        context = _context(event)
        if "_outcomes" in event or "_slots" in context:
            raise unsupported(number, SEVERAL_SLOTS)
        if "_label_ca" in event:
            raise unsupported(number, CONTINUOUS)
        if event.get("_skipLearn") in (True, "true"):
            left_out.add("Decisions marked _skipLearn, which were never activated,", number)
        elif event.get("_label_cost") is not None:
            _refuse_other_meanings(number, event)
            yield number, event
        elif "_label_probability" in event or {"a", "p"} <= event.keys():
            left_out.add("Decisions with no cost", number)
        else:
            left_out.add(NO_DECISION, number)


def _parsed(number: int, line: str) -> dict[str, Any]:
    try:
        event = json.loads(line)
    except (ValueError, RecursionError):
        event = None
    if not isinstance(event, dict):
        raise refusal(f"Line {number} is not one whole JSON object. Is the file cut off or damaged?")
    return event


def _context(event: dict[str, Any]) -> dict[str, Any]:
    context = event.get("c")
    return context if isinstance(context, dict) else event


def _refuse_other_meanings(number: int, event: dict[str, Any]) -> None:
    if event.get("_original_label_cost", event["_label_cost"]) != event["_label_cost"]:
        raise refusal(
            f"Line {number} has an _original_label_cost that is not its _label_cost, as in apprentice mode, "
            "where the logged action is not the one that was shown. Use a log of the online mode."
        )
    for name in ("_label_weight", "_weight"):
        if event.get(name, 1) != 1:
            raise refusal(
                f"Line {number} has the importance weight {name}. Every decision must count the same."
            )


def _chance_of_drop(number: int, event: dict[str, Any]) -> float:
    drop = event.get("pdrop") or 0
    if not isinstance(drop, int | float) or not 0 <= drop < 1:
        raise refusal(f"Line {number} has a pdrop of {quoted(str(drop))}. It must be 0 or more, and below 1.")
    return drop


def _label(event: dict[str, Any]) -> dict[str, object]:
    decision = {name: event.get(name) for name in ROLES.values()}
    if decision["_label_Action"] is None and isinstance(index := event.get("_labelIndex"), int):
        decision["_label_Action"] = index + 1
    if decision["a"] is None and isinstance(actions := _context(event).get("_multi"), list):
        decision["a"] = first_actions(len(actions))
    return decision


def _fields(event: dict[str, Any]) -> Iterator[tuple[str, object]]:
    """Nested objects give dotted names."""
    objects = [("", event)]
    for prefix, fields in objects:
        for key, value in fields.items():
            if isinstance(value, dict):
                objects.append((f"{prefix}{key}.", value))
            else:
                yield prefix + key, value
