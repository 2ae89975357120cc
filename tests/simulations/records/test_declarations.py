"""The limits of declared features and catalogues, and the users' text in them."""

import io

import pytest

from oo_admin.errors import InvalidInput
from policies.algorithms.catalog import PolicySpec
from policies.algorithms.validation import checked_settings
from simulations.records.event_rows import all_event_rows
from simulations.records.events import Events
from simulations.scenarios.files import read_scenario, write_scenario
from tests.harness.engine import config_of, played
from tests.harness.scenarios import scenario_with

FLAG = {"of": "context", "share": 0.5}
AB = {"of": "task", "levels": ["a", "b"]}


def numbered(n, prefix="f"):
    return [f"{prefix}{index}" for index in range(n)]


def declaring(**features):
    return {"features": features}


def weighing(*terms, **features):
    return {
        "features": features,
        "personas": [{"name": "One", "preferences": {"done": dict.fromkeys(terms, 1)}}],
    }


def differing(feature, own):
    return {"features": {"x": feature}, "personas": [{"name": "One", "features": {"x": own}}]}


def catalogue(*names, value=None, **fields):
    actions = [{"name": name, "features": {} if value is None else {"x": value}} for name in names]
    return {"tasks": [], "personas": [{"name": "One"}], "actions": actions} | fields


NUMBER = declaring(x={"of": "task", "low": 0, "high": 1})
MANY = {"of": "task", "levels": numbered(100)}
REFUSALS = [
    (
        "features: At most 40 features can be declared, and there are 41",
        {"features": dict.fromkeys(numbered(41), FLAG)},
    ),
    ("features.x.levels: A category has at most 100 levels", declaring(x=AB | {"levels": numbered(101)})),
    ("features.x.levels: The level 'a' is repeated", declaring(x=AB | {"levels": ["a", "a"]})),
    ("features.x.levels: The level 'a\\nb' must be on one line", declaring(x=AB | {"levels": ["a\nb", "c"]})),
    ("features.x.levels: At least one level needs a weight", declaring(x=AB | {"levels": {"a": 0, "b": 0}})),
    ("features: The category 'x' needs at least 2 levels", declaring(x=AB | {"levels": ["a"]})),
    ("features: The name 'x' is repeated, with other capitals", declaring(x=FLAG, X=FLAG)),
    *(
        (f"features: The name '{name}' belongs to a default", {"features": {name: FLAG}})
        for name in ("priority", "Hour", "is_overdue", "evening", "bias")
    ),
    ("features: The name 'a=b' cannot contain =", {"features": {"a=b": FLAG}}),
    ("features: The name '' must have 1 to 60", {"features": {"": FLAG}}),
    ("features: The name 'a\\x00' must be on one line", {"features": {"a\x00": FLAG}}),
    ("features.x: Give one of these", declaring(x=FLAG | {"low": 0, "high": 1})),
    ("features.x: High must be above low", declaring(x={"of": "task", "low": 1, "high": 1})),
    ("features.x.share: Must be a valid number", declaring(x=FLAG | {"share": True})),
    ("features.x.of: Must be 'context', 'user' or 'task'", declaring(x=FLAG | {"of": "day"})),
    ("personas.0.preferences.done: 'rian' is not a term. Did you mean 'rain'?", weighing("rian", rain=FLAG)),
    ("personas.0.preferences.done: 'x=c' is not a term: 'x' has no level 'c'", weighing("x=c", x=AB)),
    ("personas.0.preferences.done: 'x' is not a term: 'x' is a category", weighing("x", x=AB)),
    ("personas.0.preferences.done: 'x*x*x' is not a term. A product has two", weighing("x*x*x", x=FLAG)),
    ("personas.0.preferences.done: The term 'x*age' is repeated", weighing("x*age", "age * x", x=FLAG)),
    (
        "personas.0.preferences.done: The product 'x=a*y' could also be read",
        weighing("y*x=a", x=AB | {"levels": ["a", "a*y"]}, y=FLAG | {"of": "task"}),
    ),
    (
        "personas: Together they use 201 terms",
        weighing("z", *numbered(100, "x=f"), *numbered(100, "y=f"), x=MANY, y=MANY, z=FLAG),
    ),
    ("personas.0.features.x: A persona can differ only in", differing(FLAG, {"share": 1})),
    (
        "personas.0.features.x: The scenario's 'x' has no level 'c'",
        differing(AB | {"of": "user"}, {"levels": ["c"]}),
    ),
    (
        "personas.0.features.x: Must lie within",
        differing({"of": "user", "low": 0, "high": 1}, {"low": 0, "high": 2}),
    ),
    ("actions: A catalogue has at most 64 actions, and this has 65", catalogue(*numbered(65))),
    ("actions: A catalogue needs at least 2", catalogue("a")),
    ("actions.1.name: The name 'a' is repeated", catalogue("a", "a ")),
    ("actions: A catalogue brings its own feature 'action'", catalogue("a", "b", **declaring(Action=FLAG))),
    ("actions.0.features.x: Must be from 0 to 1", catalogue("a", "b", **NUMBER)),
    ("actions.0.features.x: Must be from 0 to 1", catalogue("a", "b", value=True, **NUMBER)),
    ("actions.0.features: 'x' must be true or false", catalogue("a", "b", value=float("nan"), **NUMBER)),
    ("actions.0.features: No task feature 'x' is declared", catalogue("a", "b", value=1)),
    ("personas.0.preferences.done: 'fresh' is not a term here", catalogue("a", "b", **weighing("fresh"))),
    ("tasks: A scenario has either tasks or", {"actions": [{"name": "a"}, {"name": "b"}], **weighing()}),
]


@pytest.mark.parametrize(("message", "fields"), REFUSALS, ids=[message[:50] for message, _ in REFUSALS])
def test_a_bad_declaration_is_refused_with_its_cause(message, fields):
    with pytest.raises(InvalidInput) as refusal:
        scenario_with(**fields)
    assert str(refusal.value).startswith(message)


def reader_of(scenario, terms):
    return checked_settings(
        PolicySpec(name="reader", algorithm="linucb", terms=terms, features=scenario.declared)
    )


def rows_of(scenario, terms):
    """Of a run with a policy that reads the terms, by way of a file and of storage."""
    for extension in ("json", "toml"):
        assert read_scenario(io.BytesIO(write_scenario(scenario, extension).encode())) == scenario
    config = config_of("oracle", scenario=scenario, n_users=12, n_rounds=4)
    config = config.model_copy(update={"policies": (*config.policies, reader_of(scenario, terms))})
    events = Events.from_parquet(played(config).events.to_parquet(), 12)
    (table,) = all_event_rows(config, range(12), events)
    assert table["reward"].null_count == 0
    return table["features"].to_pylist()


def test_a_scenario_and_a_policy_at_every_limit_run():
    terms = numbered(100, "f0=f")
    scenario = scenario_with(**weighing(*terms, *numbered(100, "f1=f"), **dict.fromkeys(numbered(40), MANY)))
    assert {len(row) for row in rows_of(scenario, terms[:64])} == {40}
    with pytest.raises(InvalidInput, match="at most 64 terms, and this has 65"):
        reader_of(scenario, terms[:65])


def test_the_largest_catalogue_runs():
    scenario = scenario_with(**catalogue(*numbered(64), **weighing("action=f63")))
    assert [row["action"] for row in rows_of(scenario, ["action=f63"])[::2]] == ["f63"] * 48


@pytest.mark.parametrize(
    "name", ['<b>"it\'s"</b>', "a.b, c;", "通勤 😀", "0", "band_0", "{0} %s \\n", "reward"]
)
def test_awkward_names_and_levels_come_out_as_they_went_in(name):
    levels = ["=1+1", "a*b", "x × y", "true", name]
    terms = [f"evening*{name}={level}" for level in levels]
    scenario = scenario_with(**weighing(*terms, **{name: AB | {"levels": levels}}))
    assert scenario.personas[0].terms == set(terms)
    assert {row[name] for row in rows_of(scenario, terms)} == set(levels)
