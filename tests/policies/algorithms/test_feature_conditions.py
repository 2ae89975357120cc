import numpy as np
import pytest

from policies.algorithms.feature_conditions import Condition
from policies.algorithms.feature_list import DEFAULT_FEATURES, Feature
from policies.algorithms.playbook import Rule, conflict
from policies.algorithms.rule_text import FEATURE_EXAMPLES, ForbiddenField, RuleError, parse_rule
from policies.algorithms.situation import Situation
from tests.harness.declared_worlds import FEATURES

AWKWARD = ["Effort", "user", "user_tier", "prefer", "not", "yes", "a  b", 'say "hi"', "back\\slash", "“q”"]
AWKWARD += ["when x, avoid y", "a or b", "2", "größe", "on-call", "a.b.", "is", "under", "x–y", "least"]


@pytest.mark.parametrize("word", AWKWARD)
def test_any_name_or_level_is_read_back_from_its_sentence(word):
    conditions = [
        Condition(feature=word, **said)
        for said in (
            {"answer": True},
            {"answer": False},
            {"levels": (word, "b")},
            {"levels": (word,), "other_levels": True},
            {"at_least": -0.5},
            {"at_least": 0, "under": 1e12},
        )
    ]
    other = Condition(feature="zz", under=1e-7)
    for each in conditions:
        for rule in (
            Rule(verb="avoid", when=(each,), overdue=True),
            Rule(verb="prefer", where=(each,)),
            Rule(verb="prefer", hours=(9, 24), priority=(1, 2), when=(each, other), where=(each, other)),
        ):
            assert parse_rule(str(rule)) == rule == Rule.model_validate_json(rule.model_dump_json())


def test_other_wordings_are_understood():
    assert [str(parse_rule(text)) for text in FEATURE_EXAMPLES] == list(FEATURE_EXAMPLES)
    typed = "Prefer actions WHERE action is “Note 1” when commuting is false after 20."
    assert str(parse_rule(typed)) == 'from 20:00 when not commuting, prefer tasks where action is "Note 1"'


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("when commuting, avoid tasks", "every task alike"),
        ("prefer tasks where channel is video call", "quotes"),
        ("prefer tasks where priority is at least 3", "own words"),
        ("prefer tasks where effort is at least 5 and under 5", "No value"),
        ("prefer tasks where effort is under 5 and effort is under 9", "twice"),
        ("when not commuting is no, prefer priority 4", "not understood"),
        ("prefer tasks where a and b and c and d", "At most 3"),
    ],
)
def test_what_is_no_condition_is_refused(text, cause):
    with pytest.raises(RuleError, match=cause):
        parse_rule(text)


def test_a_condition_cannot_name_the_persona():
    with pytest.raises(ForbiddenField):
        parse_rule("when persona is Commuter, prefer priority 4")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("when comuting, prefer priority 4", "Did you mean 'commuting'"),
        ("prefer tasks where commuting", "follows “when”"),
        ("prefer tasks where effort is call", "a number, not a category"),
        ("prefer tasks where effort is under 2", "above 2 and at most 90"),
    ],
)
def test_a_condition_must_fit_the_declaration(text, cause):
    features = DEFAULT_FEATURES | {name: Feature(**each) for name, each in FEATURES.items()}
    assert cause in parse_rule(text).misfit(features)


def test_all_conditions_must_hold():
    values = {
        "commuting": np.array([True, False]),
        "effort": np.array([[30.0, 30], [29.9, 30], [50, 50]]),
        "channel": np.array([[0, 0], [0, 0], [1, 1]]),
    }
    situation = Situation.of((3, 2), values, {"channel": ("call", "text")})
    rule = parse_rule(
        "when commuting, avoid tasks where effort is at least 30 and channel is not text or fax"
    )
    assert rule.matches(situation).tolist() == [[True, False], [False, False], [False, False]]
    assert rule.reads == set(values)


@pytest.mark.parametrize(
    ("first", "second", "problem"),
    [
        ("prefer tasks where e is under 5", "when c, avoid tasks where e is at least 5", "repeats"),
        ("prefer tasks where e is under 5", "when c, prefer tasks where e is at least 5", "contradicts"),
        ("prefer tasks where e is under 5", "prefer tasks where e is at least 4", None),
        ("when not c, prefer tasks where k is a", "when c, prefer tasks where k is b", None),
        ("when d, prefer tasks where k is a", "when c, prefer tasks where k is b", "contradicts"),
        ("avoid tasks where k is a", "avoid tasks where k is b", None),
        ("avoid tasks where k is a", "avoid overdue tasks", None),
    ],
)
def test_conditions_conflict_by_what_they_do(first, second, problem):
    found = conflict(parse_rule(first), [parse_rule(second)])
    assert (found and found.split()[1]) == problem


def test_a_rule_on_the_default_features_is_stored_as_before():
    assert not {"when", "where"} & parse_rule("avoid overdue tasks").model_dump().keys()
