"""What refers to a feature or to one of its levels, and how those references follow a change of it."""

from collections.abc import Iterator, Mapping
from typing import Any

from policies.algorithms.terms import Factor, parse_term
from simulations.records.catalogue import ACTION
from simulations.records.scenario import Scenario
from simulations.scenarios.validation import parse_scenario

# A scenario's fields, as plain data that can be changed.
Draft = dict[str, Any]


def uses(scenario: Scenario, name: str, level: str | None = None) -> list[str]:
    """Of the feature, or of just that level, each in words."""
    found, features = [], scenario.feature_list
    for persona in scenario.personas:
        found += [
            f"{persona.name}’s coefficients on {term}"
            for term in sorted(persona.terms)
            if any(_is(factor, name, level) for factor in parse_term(term, features).factors)
        ]
        own = persona.features.get(name)
        if own and (level is None or (own.levels or {}).get(level)):
            found.append(f"{persona.name}’s own distribution of {name}")
    return found + [
        f"the {name} of {action.name}"
        for action in scenario.actions
        if name in action.features and level in (None, action.features[name])
    ]


def without_feature(scenario: Scenario, name: str) -> Scenario:
    """And without its `uses`."""
    draft = _without_terms(scenario, name, None)
    for holder in (draft, *draft["personas"], *draft.get("actions", ())):
        holder.get("features", {}).pop(name, None)
    return parse_scenario(draft)


def without_action(scenario: Scenario, name: str) -> Scenario:
    """And without its `uses`. Raises `InvalidInput` if too few are left."""
    draft = _without_terms(scenario, ACTION, name)
    draft["actions"] = [action for action in draft["actions"] if action["name"] != name]
    return parse_scenario(draft)


def rename_in_personas(
    draft: Draft, scenario: Scenario, name: str, new_name: str, levels: Mapping[str, str]
) -> None:
    """In a `draft` of the `scenario`. `levels` gives the new name of each level that stays."""

    def renamed(factor: Factor) -> str:
        if factor.feature != name:
            return factor.name
        _, sign, level = factor.name.partition("=")
        return f"{new_name}{sign}{levels.get(level, level)}"

    features = scenario.feature_list
    for preferences, predictor in _sums(draft):
        preferences[predictor] = {
            "*".join(map(renamed, parse_term(term, features).factors)) or term: value
            for term, value in preferences[predictor].items()
        }
    for persona in draft["personas"]:
        if own := persona.get("features", {}).pop(name, None):
            if levels and "levels" in own:
                own["levels"] = {levels[old]: each for old, each in own["levels"].items() if old in levels}
            persona["features"][new_name] = own


def _without_terms(scenario: Scenario, name: str, level: str | None) -> Draft:
    draft, features = scenario.model_dump(mode="json"), scenario.feature_list
    for preferences, predictor in _sums(draft):
        preferences[predictor] = {
            term: value
            for term, value in preferences[predictor].items()
            if not any(_is(factor, name, level) for factor in parse_term(term, features).factors)
        }
    return draft


def _sums(draft: Draft) -> Iterator[tuple[dict[str, dict[str, float]], str]]:
    for persona in draft["personas"]:
        for preferences in filter(None, (persona["preferences"], persona["later"])):
            yield from ((preferences, predictor) for predictor in list(preferences))


def _is(factor: Factor, name: str, level: str | None) -> bool:
    return factor.feature == name if level is None else factor.name == f"{name}={level}"
