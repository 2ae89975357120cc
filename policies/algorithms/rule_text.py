"""Reading rules that a person or a model wrote. `parse_rule(str(rule))` is `rule`."""

import re
from collections.abc import Callable
from typing import Any

from pydantic import ValidationError

from policies.algorithms.feature_conditions import FORBIDDEN, take_conditions
from policies.algorithms.playbook import MAX_AGE_DAYS, MAX_RULES, Rule, conflict
from policies.algorithms.rule_wording import DAY_GROUPS, DAYS

MAX_LENGTH = 300
EXAMPLES = (
    "from 20:00, avoid overdue tasks",
    "on weekends, prefer priority 1–2",
    "on Mondays from 09:00 to 12:00, prefer tasks under 2 days old",
    "avoid overdue tasks of priority 1 that are at least 14 days old",
)

FEATURE_EXAMPLES = (
    "when commuting, avoid tasks where effort is at least 30",
    'before 09:00 when plan is not free, prefer tasks where channel is call or "video call"',
)


class RuleError(ValueError):
    """The text is not a rule. The message says why."""


class ForbiddenField(RuleError):
    """The rule is about something that rules may not use."""


class PlaybookError(ValueError):
    def __init__(self, problems: list[str]) -> None:
        super().__init__(" ".join(problems))
        self.problems = problems


_DAY_NAMES = DAY_GROUPS | {"weekend": DAY_GROUPS["weekends"]}
_DAY_NAMES |= {name: (n,) for n, day in enumerate(map(str.lower, DAYS)) for name in (day, f"{day}s", day[:3])}
_DAY = rf"(?:{'|'.join(_DAY_NAMES)})\b"
_TIME = r"(\d{1,2}(?::\d\d)?)(?![\d:])"
_NUMBER = r"(\d+(?:\.\d+)?)"
_DAYS_OLD = r"(?: days?(?: old)?|(?= and under ))"

_Fields = dict[str, Any]
# A pattern, and what makes a rule's fields of its groups.
_Phrases = dict[str, Callable[..., _Fields]]


def _hour(text: str) -> int:
    hour, _, minutes = text.partition(":")
    if int(hour) > 24 or int(minutes or 0):
        raise RuleError(f"“{text}” is not a whole hour from 00:00 to 24:00.")
    return int(hour)


def _hours(start: str, end: str) -> _Fields:
    first, last = _hour(start), _hour(end)
    if first == last:
        raise RuleError(f"No hour is meant: the hours start and end at the same time, {first:02}:00.")
    return {"hours": (first % 24, last or 24)}


def _weekdays(text: str) -> _Fields:
    days: list[int] = []
    for first, last in re.findall(rf"({_DAY})(?:(?: to | ?- ?)({_DAY}))?", text):
        start, end = _DAY_NAMES[first][0], _DAY_NAMES[last or first][-1]
        days += [(start + step) % 7 for step in range((end - start) % 7 + 1)]
    return {"weekdays": days}


def _priority(low: str, high: str | None) -> _Fields:
    levels = int(low), int(high or low)
    if not all(1 <= level <= 4 for level in levels):
        raise RuleError("A priority is from 1 to 4, where 4 is the most urgent.")
    return {"priority": levels}


def _days(text: str) -> float:
    if not 0 < float(text) <= MAX_AGE_DAYS:
        raise RuleError(f"An age is above 0 and at most {MAX_AGE_DAYS:,} days.")
    return float(text)


_WHEN: _Phrases = {
    rf"(?:from|between) {_TIME}(?: to | until | and | ?- ?){_TIME}": _hours,
    rf"(?:from|after) {_TIME}": lambda start: _hours(start, "24"),
    rf"(?:before|until) {_TIME}": lambda end: _hours("0", end),
    rf"from ({_DAY} to {_DAY})": _weekdays,
    rf"(?:on|at) ({_DAY}(?:(?:,? and |,? or |, ?| to | ?- ?){_DAY})*)": _weekdays,
    r"always": dict,
}
_WHICH: _Phrases = {
    r"(?:not |non-?)overdue": lambda: {"overdue": False},
    r"overdue": lambda: {"overdue": True},
    r"priority (\d+)(?:(?: to | ?- ?)(\d+))?": _priority,
    rf"(?:at least|older than) {_NUMBER}{_DAYS_OLD}": lambda days: {"min_age_days": _days(days)},
    rf"(?:under|younger than|less than) {_NUMBER}{_DAYS_OLD}": lambda days: {"max_age_days": _days(days)},
    # Any other "and" is refused: "overdue tasks and priority 4" could mean either or both.
    r"tasks?|tips?|actions?|that are|of|with|and(?= at least| under| older| younger| less)": dict,
}
_NAMES = {"min_age_days": "the least age", "max_age_days": "the greatest age", "weekdays": "the days"}


def parse_rule(text: str) -> Rule:
    """Raises `RuleError`, of which `ForbiddenField` is one."""
    too_long = RuleError(f"A rule has at most {MAX_LENGTH} characters.")
    if len(" ".join(text.split()).removesuffix(".")) > MAX_LENGTH:
        raise too_long
    # First, because the names of features and levels keep their capitals, and may hold any word.
    text, conditions = take_conditions(text)
    text = re.sub("[–—−]", "-", " ".join(text.lower().split())).removesuffix(".")
    if forbidden := FORBIDDEN.search(text):
        raise ForbiddenField(
            f"A rule cannot use “{forbidden[1]}”: only the hour, the weekday, "
            "a task’s priority, age and whether it is overdue, and declared features."
        )
    parts = re.split(r"\b(prefer|avoid)\b", text)
    if len(parts) != 3:
        raise RuleError(f"A rule says “prefer” or “avoid” once, as in “{EXAMPLES[0]}”.")
    if unread := re.search(r"\b(?:when|where)\b[^,]*", text):
        raise RuleError(
            f"“{unread[0]}” is not understood. Expected a condition, as in “{FEATURE_EXAMPLES[0]}”. "
            "A name or a level that is not one plain word goes in quotes."
        )
    when, verb, which = parts
    fields = {"verb": verb, **conditions}
    _read(when, _WHEN, fields, "a time, such as “from 20:00”, “before 09:00” or “on weekends”")
    kinds = "a kind of task, such as “overdue tasks”, “priority 1–2” or “tasks at least 7 days old”"
    _read(which, _WHICH | _WHEN, fields, kinds)
    try:
        rule = Rule.model_validate(fields)
    except ValidationError as error:
        raise RuleError(error.errors()[0]["msg"].removeprefix("Value error, ")) from None
    # Its standard words must be readable too.
    if len(str(rule)) > MAX_LENGTH:
        raise too_long
    return rule


def parse_playbook(text: str) -> tuple[Rule, ...]:
    """One rule a line. Raises `PlaybookError`, with every line that is wrong."""
    lines = [(number, line) for number, line in enumerate(text.splitlines(), 1) if line.strip()]
    if len(lines) > MAX_RULES:
        raise PlaybookError([f"A playbook has at most {MAX_RULES} rules, and this has {len(lines):,}."])
    rules: list[Rule] = []
    problems = []
    for number, line in lines:
        try:
            rule = parse_rule(line)
            if problem := conflict(rule, rules):
                raise RuleError(problem)
            rules.append(rule)
        except RuleError as error:
            problems.append(f"Line {number}: {error}")
    if problems:
        raise PlaybookError(problems)
    return tuple(rules)


def _read(text: str, phrases: _Phrases, fields: _Fields, expected: str) -> None:
    """Add to `fields` what `text` says. All of it must be understood."""
    while text := text.lstrip(" ,"):
        for pattern, meaning in phrases.items():
            if found := re.match(rf"(?:{pattern})(?=[ ,]|$)", text):
                said = meaning(*found.groups())
                break
        else:
            raise RuleError(f"“{text.rstrip(' ,')}” is not understood. Expected {expected}.")
        for name in said.keys() & fields.keys():
            raise RuleError(f"It gives {_NAMES.get(name, name)} twice.")
        fields |= said
        text = text[found.end() :]
