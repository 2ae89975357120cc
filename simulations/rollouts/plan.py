"""Finding a plan in a completion: one candidate position for each round."""

import json
import re
import reprlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from oo_admin.llm.json_in_text import json_values, without_thinking
from simulations.rollouts.records import PlanProblem

_FENCED = re.compile(r"```(.*?)```", re.DOTALL)
_BRACKETED = re.compile(r"\[([^\[\]]*)\]")
_COMMENT = re.compile(r"(?://|#)[^\n]*")
_WHOLE_NUMBER = re.compile(r"\s*([+-]?\d{1,18})(?:\.0+)?\s*", re.ASCII)
_LARGEST = 10**18
_SHOWN_CHARACTERS = 60


class NoPlan(ValueError):
    pass


@dataclass(frozen=True)
class EpisodePlan:
    positions: tuple[int | None, ...]  # one for each round, not yet clamped; None is a no-op
    problems: tuple[PlanProblem, ...]


def parse_plan(completion: str, n_rounds: int) -> EpisodePlan:
    """The array that looks most like a plan, whatever surrounds it. Raises `NoPlan`."""
    completion = without_thinking(completion)
    fenced = "\n".join(_FENCED.findall(completion))
    # Between equals the last wins: JSON over a broken list, fenced over bare, an answer over its draft.
    arrays = [*_broken_lists(completion), *_json_arrays(completion), *_json_arrays(fenced)]
    best = max(reversed(arrays), key=lambda items: _resemblance_to_a_plan(items, n_rounds), default=None)
    _, bracket, tail = completion.rpartition("[")
    unclosed = _split(tail) if bracket and "]" not in tail else []
    if _resemblance_to_a_plan(unclosed, n_rounds) > max(
        _resemblance_to_a_plan(best or [], n_rounds), (True,)
    ):
        raise NoPlan("The plan is cut off: its array never closes.")
    if best is None:
        raise NoPlan("There is no JSON array in the text." if completion.strip() else "The text is empty.")
    return _plan_of(best, n_rounds)


def _json_arrays(text: str) -> Iterator[list[Any]]:
    """Those inside objects too, as in `{"plan": [0, 1]}`."""
    for value in json_values(text):
        waiting = [value]
        while waiting:
            each = waiting.pop()
            if isinstance(each, dict):
                waiting.extend(reversed(each.values()))
            elif isinstance(each, list):
                wrapped = len(each) == 1 and isinstance(each[0], list)
                yield each[0] if wrapped else each


def _broken_lists(text: str) -> Iterator[list[Any]]:
    """Lists that a bare word, a comment or a stray comma keeps from being JSON."""
    for inside in _BRACKETED.findall(text):
        items = _split(inside)
        if any(_position(item) is not None for item in items) and not _is_json(f"[{inside}]"):
            yield items


def _split(inside: str) -> list[str]:
    pieces = _COMMENT.sub("", inside).strip().removesuffix(",").split(",")
    return [piece.strip().strip("'\"") for piece in pieces]


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _resemblance_to_a_plan(items: Sequence[Any], n_rounds: int) -> tuple[int, ...]:
    usable = sum(_position(item) is not None for item in items)
    return usable > 0, min(len(items), n_rounds), 2 * usable > len(items), len(items) == n_rounds


def _position(item: Any) -> int | None:
    if isinstance(item, str):
        match = _WHOLE_NUMBER.fullmatch(item)
        return int(match[1]) if match else None
    is_whole = type(item) is int or (isinstance(item, float) and item.is_integer())
    return int(item) if is_whole and abs(item) < _LARGEST else None


def _plan_of(items: Sequence[Any], n_rounds: int) -> EpisodePlan:
    positions = [_position(item) for item in items[:n_rounds]]
    problems = [
        PlanProblem(round=round_, message=f"Round {round_}: {_shown(items[round_])} is not a position.")
        for round_, position in enumerate(positions)
        if position is None
    ]
    if len(items) != n_rounds:
        first = min(len(items), n_rounds)
        outcome = "the rest are no-ops" if len(items) < n_rounds else "the rest are not used"
        message = f"The plan's length is {len(items)}, not {n_rounds}: from round {first} on, {outcome}."
        problems.append(PlanProblem(round=first, message=message))
    return EpisodePlan((*positions, *[None] * (n_rounds - len(positions))), tuple(problems))


def _shown(item: Any) -> str:
    # Unlike json.dumps, reprlib stops short of an item that nests too deeply.
    text = reprlib.repr(item) if isinstance(item, list | dict) else json.dumps(item)
    return text if len(text) <= _SHOWN_CHARACTERS else f"{text[:_SHOWN_CHARACTERS]}…"
