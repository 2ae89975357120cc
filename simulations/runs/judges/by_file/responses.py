"""Reading a responses file, as a person, a script or a model may have written it."""

import json
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from oo_admin.documents import check_json
from oo_admin.errors import InvalidInput, did_you_mean
from oo_admin.text import decode
from policies.algorithms.rewards import MAX_DWELL_MS, Action

DEFAULT_DWELL_MS = 60_000
MAX_MEGABYTES = 10
MAX_BYTES = MAX_MEGABYTES * 2**20
# Twenty for each decision of the largest run.
MAX_VALUES = 400_000

# An action's label and a dwell in milliseconds, by request id. None stands for a missing response.
Judgments = dict[str, tuple[str, int] | None]

_ACTIONS = [action.label for action in reversed(Action)]
_FENCED = re.compile(r"^[ \t]*```[ \t]*[a-z]*(.*?)```[ \t]*$", re.DOTALL | re.MULTILINE | re.IGNORECASE)
_PLAIN_NUMBER = re.compile(r"\s*-?\d+\s*", re.ASCII)
_LONGEST_QUOTE = 60
_MISSING_NAMED = 5


class ResponsesRefused(Exception):
    """Nothing was applied."""

    def __init__(self, *problems: str) -> None:
        super().__init__("\n".join(problems))
        self.problems = problems


class _Members(tuple[tuple[str, Any], ...]):
    """A JSON object's members in order. A dictionary would hide a repeated name."""


class _Unusable(Exception):
    pass


@dataclass(frozen=True)
class Responses:
    entries: Sequence[tuple[str, Any]]  # ids are trimmed and in lower case

    @property
    def ids(self) -> list[str]:
        return [request_id for request_id, _ in self.entries]

    def judgments(self, asked: Collection[str], allow_missing: bool) -> Judgments:
        """One for each id that was `asked`. Raises `ResponsesRefused` with every problem."""
        judgments: Judgments = dict.fromkeys(asked)
        problems = [
            f"{_quoted(request_id)}: the id is given {count} times."
            for request_id, count in Counter(self.ids).items()
            if count > 1
        ]
        for request_id, response in self.entries:
            if request_id not in judgments:
                problems.append(f"{_quoted(request_id)}: no request has this id.")
            elif response is not None:
                judgments[request_id], faults = _judgment(response)
                problems += [f"{_quoted(request_id)}: {fault}" for fault in faults]

        answered = {request_id for request_id, response in self.entries if response is not None}
        missing = [request_id for request_id in judgments if request_id not in answered]
        if missing and not allow_missing:
            named = ", ".join(missing[:_MISSING_NAMED]) + (" and others" if missing[_MISSING_NAMED:] else "")
            problems.append(
                f"Responses are missing for {len(missing):,} of {len(judgments):,} requests: {named}. "
                "Add them, or allow missing responses (--allow-missing) to record them as failures."
            )
        if problems:
            raise ResponsesRefused(*problems)
        return judgments


def read_responses(data: bytes) -> Responses:
    """Raises `ResponsesRefused` unless the file holds one JSON object."""
    if len(data) > MAX_BYTES:
        raise ResponsesRefused(f"The file is larger than {MAX_MEGABYTES} MB.")
    try:
        text = _unfenced(decode(data))
        check_json(text, MAX_VALUES)
        document = json.loads(text, object_pairs_hook=_Members, parse_int=float)
    except InvalidInput as error:
        raise ResponsesRefused(str(error)) from None
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        problem = f"The file is not JSON: {error.msg} ({where})." if text.strip() else "The file is empty."
        raise ResponsesRefused(problem) from None
    except RecursionError:
        raise ResponsesRefused("The file is nested too deeply.") from None
    if not isinstance(document, _Members):
        raise ResponsesRefused('The file must hold one object from id to response, as in {"ID": "snooze"}.')
    return Responses([(name.strip().lower(), response) for name, response in document])


def _unfenced(text: str) -> str:
    """What is inside the code fence, if there is one, on the lines where it stood."""
    opening = text.find("```")
    fenced = _FENCED.match(text, text.rfind("\n", 0, opening) + 1) if opening >= 0 else None
    if fenced is None:
        return text
    if "```" in text[fenced.end() :]:
        raise ResponsesRefused("The file has more than one code fence. Put all responses in one object.")
    return "\n" * text.count("\n", 0, fenced.start()) + fenced[1]


def _judgment(response: Any) -> tuple[tuple[str, int] | None, list[str]]:
    """The judgment, or what is wrong with the response."""
    members = response if isinstance(response, _Members) else [("action", response)]
    fields: dict[str, Any] = {}
    faults = []
    for written, value in members:
        name = re.sub(r"[\s_-]", "", written.lower())
        if name in fields:
            faults.append(f"{_quoted(written)} is given twice.")
        # Other fields, such as a reason, do no harm. This one would leave the default in its place.
        elif name != "dwellms" and any(word in name for word in ("dwel", "duration")):
            faults.append(f"there is no field {_quoted(written)}. Give dwell_ms, in milliseconds.")
        fields[name] = value

    action, dwell_ms = "", DEFAULT_DWELL_MS
    try:
        action = _action(fields.get("action"))
    except _Unusable as fault:
        faults.append(str(fault))
    # A null may be a script's lost number, so it passes only where the dwell has no bearing on the reward.
    if "dwellms" in fields and (fields["dwellms"] is not None or action == Action.DONE.label):
        try:
            dwell_ms = _dwell_ms(fields["dwellms"])
        except _Unusable as fault:
            faults.append(str(fault))
    return None if faults else (action, dwell_ms), faults


def _action(value: Any) -> str:
    if value is None:
        raise _Unusable("the action is missing.")
    word = value.strip().lower()[:_LONGEST_QUOTE] if isinstance(value, str) else ""
    if word not in _ACTIONS:
        hint = did_you_mean(word, _ACTIONS)
        raise _Unusable(f"the action must be done, snooze or dismiss, not {_quoted(value)}.{hint}")
    return word


def _dwell_ms(value: Any) -> int:
    number = float(value) if isinstance(value, str) and _PLAIN_NUMBER.fullmatch(value) else value
    if not (isinstance(number, float) and 0 <= number <= MAX_DWELL_MS):
        raise _Unusable(f"dwell_ms must be a number from 0 to {MAX_DWELL_MS:,}, not {_quoted(value)}.")
    return int(number)


def _quoted(value: Any) -> str:
    """Short, and with nothing that a terminal or a page would act on."""
    if isinstance(value, list | _Members):
        return "a list" if isinstance(value, list) else "an object"
    text = json.dumps(value).removesuffix(".0")
    return text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "…"
