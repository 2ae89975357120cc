"""How a declared feature is distributed, in words and in shares."""

from dataclasses import dataclass

from oo_admin.figures import percent
from policies.algorithms.feature_list import Distribution, Feature
from simulations.records.scenario import Scenario
from simulations.scenarios.preview_cases import value_text

_LEVELS_NAMED = 8


def distribution_in_words(distribution: Distribution) -> str:
    """
    >>> distribution_in_words(Distribution(levels={"call": 1, "text": 3}))
    'text 75.0%, call 25.0%'
    """
    if distribution.share is not None:
        return f"yes {percent(distribution.share)}"
    if not (levels := distribution.levels):
        return f"evenly from {' to '.join(map(value_text, distribution.span))}"
    total = sum(levels.values())
    commonest = sorted(levels, key=lambda level: -levels[level])
    words = ", ".join(f"{level} {percent(levels[level] / total)}" for level in commonest[:_LEVELS_NAMED])
    return f"{words}, and {len(levels) - _LEVELS_NAMED} more" if len(levels) > _LEVELS_NAMED else words


@dataclass(frozen=True)
class FeatureSummary:
    name: str
    feature: Feature
    values: str
    # For a user's feature, each persona's name and its own distribution, which is empty if it has none.
    by_persona: list[tuple[str, str]]


def feature_summary(scenario: Scenario, name: str) -> FeatureSummary:
    feature = scenario.features[name]
    by_persona = [
        (persona.name, distribution_in_words(own) if (own := persona.features.get(name)) else "")
        for persona in scenario.personas
        if feature.of == "user"
    ]
    values = distribution_in_words(feature) if name in scenario.drawn_features else "as each action says"
    return FeatureSummary(name, feature, values, by_persona)
