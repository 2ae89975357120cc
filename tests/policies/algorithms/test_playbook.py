import itertools

import numpy as np
import pytest

from policies.algorithms.catalog import BUILT_IN, PolicySpec
from policies.algorithms.playbook import MAX_RULES, Rule, conflict, narrow
from policies.algorithms.rule_text import (
    EXAMPLES,
    ForbiddenField,
    PlaybookError,
    RuleError,
    parse_playbook,
    parse_rule,
)
from policies.algorithms.situation import Situation

HOURS = (None, (20, 24), (0, 9), (9, 17), (22, 6))
DAYS = (None, (5, 6), (0, 1, 2, 3, 4), (2,), (0, 3, 6))
TASKS = [
    {"priority": priority, "overdue": overdue, "min_age_days": least, "max_age_days": under}
    for priority in (None, (1, 2), (4, 4))
    for overdue in (None, True, False)
    for least, under in ((None, None), (1, None), (None, 2.5), (1e-7, 7))
][1:]
RULES = [
    Rule(verb=verb, hours=hours, weekdays=days, **tasks)
    for verb, hours, days, tasks in itertools.product(("prefer", "avoid"), HOURS, DAYS, TASKS)
]


def test_every_shape_of_rule_is_read_back_from_its_sentence():
    assert [parse_rule(str(rule)) for rule in RULES] == RULES
    assert tuple(map(str, parse_playbook("\n".join(EXAMPLES)))) == EXAMPLES


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("  Avoid overdue tips after 20. ", "from 20:00, avoid overdue tasks"),
        ("on Saturday and Sunday prefer priority 1-2", "on weekends, prefer priority 1–2"),
        ("on Fri-Mon, avoid priority 4", "on Mondays, Fridays, Saturdays and Sundays, avoid priority 4"),
        ("from 9 to 0:00, prefer non-overdue tasks", "from 09:00, prefer tasks that are not overdue"),
        ("from 00:00, avoid tasks older than 1 day", "avoid tasks at least 1 day old"),
    ],
)
def test_other_wordings_are_understood(typed, shown):
    assert str(parse_rule(typed)) == shown


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "“prefer” or “avoid” once"),
        ("prefer priority 1 and avoid overdue tasks", "“prefer” or “avoid” once"),
        ("never prefer overdue tasks", "“never” is not understood"),
        ("avoid long tasks", "“long tasks” is not understood"),
        ("avoid priority 1 or overdue tasks", "“or overdue tasks” is not understood"),
        ("from 8 pm, avoid overdue tasks", "“pm” is not understood"),
        ("from 20:30, avoid overdue tasks", "not a whole hour"),
        ("from 25:00, avoid overdue tasks", "not a whole hour"),
        ("from 24:00, avoid overdue tasks", "No hour"),
        ("before 00:00, avoid overdue tasks", "No hour"),
        ("from 9 to 9, avoid overdue tasks", "same time"),
        ("from 0 to 0, avoid overdue tasks", "same time"),
        ("prefer priority 5", "from 1 to 4"),
        ("prefer priority 3-1", "lower priority first"),
        ("prefer priority 1-4", "every task alike"),
        ("on weekends, avoid tasks", "every task alike"),
        ("prefer priority 1, priority 3", "priority twice"),
        ("avoid overdue tasks and priority 4", "“and priority 4” is not understood"),
        ("from Friday, avoid overdue tasks", "“from friday” is not understood"),
        ("avoid tasks under 0 days old", "above 0"),
        ("avoid tasks at least 7 and under 2 days old", "No task has such an age"),
        ("avoid " + "overdue " * 99, "at most 300"),
    ],
)
def test_what_is_no_rule_is_refused_with_the_cause(text, cause):
    with pytest.raises(RuleError, match=cause) as refusal:
        parse_rule(text)
    assert not isinstance(refusal.value, ForbiddenField)


@pytest.mark.parametrize(
    "who", ["for the persona night-owl", "if user_id = 7", "persona_name=x", "for User 3"]
)
def test_a_forbidden_field_is_told_from_nonsense(who):
    with pytest.raises(ForbiddenField):
        parse_rule(f"{who}, avoid overdue tasks")


@pytest.mark.parametrize(
    ("first", "second", "problem"),
    [
        ("avoid overdue tasks", "from 20:00, prefer tasks that are not overdue", "repeats"),
        ("prefer priority 1-2", "avoid priority 3-4", "repeats"),
        ("avoid tasks under 3 days old", "prefer tasks at least 3 days old", "repeats"),
        ("prefer priority 4", "on weekends, prefer priority 1-2", "contradicts"),
        ("from 22 to 6, avoid overdue tasks", "before 3, prefer overdue tasks of priority 4", "contradicts"),
        ("avoid tasks under 3 days old", "prefer tasks under 2 days old", "contradicts"),
        ("avoid tasks under 2 days old", "prefer tasks under 3 days old", None),
        ("before 20, prefer overdue tasks", "from 20, avoid overdue tasks", None),
        ("on weekends, avoid overdue tasks", "from 20, avoid overdue tasks", None),
        ("prefer priority 4", "prefer priority 3-4", None),
    ],
)
def test_rules_conflict_by_what_they_do_and_not_by_their_words(first, second, problem):
    for rule, other in itertools.permutations(map(parse_rule, (first, second))):
        found = conflict(rule, [other])
        assert (found and found.split()[1]) == problem


def test_a_playbook_names_every_bad_line():
    with pytest.raises(PlaybookError) as refusal:
        parse_playbook("avoid overdue tasks\r\n\r\nwhatever\r\nprefer overdue tasks")
    assert [problem[:18] for problem in refusal.value.problems] == [
        "Line 3: A rule say",
        "Line 4: It contrad",
    ]
    with pytest.raises(PlaybookError, match="at most"):
        parse_playbook("\n".join(f"avoid tasks at least {n + 1} days old" for n in range(MAX_RULES + 1)))


def keeps(rule, hour, weekday, priority, overdue, age):
    start, end = rule.hours or (0, 24)
    hours = [each % 24 for each in range(start, end if end > start else end + 24)]
    if hour not in hours or weekday not in (rule.weekdays or range(7)):
        return True
    low, high = rule.priority or (1, 4)
    aged = (rule.min_age_days or 0) <= age < (rule.max_age_days or np.inf)
    return (low <= priority <= high and rule.overdue in (None, overdue) and aged) == (rule.verb == "prefer")


@pytest.mark.parametrize("seed", range(20))
def test_narrowing_agrees_with_going_through_one_users_tasks_and_leaves_everyone_a_tip(seed):
    rng, shape = np.random.default_rng(seed), (4, 150)
    times = rng.integers(24, size=shape[1]), rng.integers(7, size=shape[1])
    tasks = rng.integers(1, 5, shape), rng.random(shape) < 0.4, rng.choice([0, 1, 2.5, 7, 40], shape)
    eligible = rng.random(shape) < 0.7
    eligible[0] = True
    rules = [RULES[index] for index in rng.integers(len(RULES), size=12)]

    narrowed = narrow(rules, Situation(*times, *tasks), eligible)

    assert narrowed.any(axis=0).all()
    for user in range(shape[1]):
        left, now = np.flatnonzero(eligible[:, user]).tolist(), [each[user] for each in times]
        for rule in rules:
            left = [n for n in left if keeps(rule, *now, *(each[n, user] for each in tasks))] or left
        assert np.flatnonzero(narrowed[:, user]).tolist() == left


def test_only_a_policy_with_rules_stores_a_playbook():
    plain = BUILT_IN["random"]
    ruled = plain.with_rules(RULES[::400])
    assert "playbook" not in plain.model_dump()
    assert PolicySpec.model_validate_json(ruled.model_dump_json()) == ruled
    assert not ruled.has_settings_of(plain)
