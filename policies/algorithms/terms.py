"""Terms: what personas and policies put weights on, and the one place that turns them into arrays."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oo_admin.errors import did_you_mean
from policies.algorithms.feature_list import (
    BIAS,
    DEFAULT_FEATURES,
    DERIVED_FROM,
    MAX_NAME_LENGTH,
    WIRE_NAMES,
    Feature,
)
from policies.algorithms.situation import Situation

MAX_TERMS = 64
MORNING_ENDS, EVENING_STARTS, SATURDAY, FRESH_DAYS = 12, 18, 5, 2

_LONGEST_TERM = 4 * MAX_NAME_LENGTH + 10
_Values = Callable[[Situation], NDArray[Any]]


_DERIVED: dict[str, _Values] = {
    "morning": lambda situation: situation.hour < MORNING_ENDS,
    "evening": lambda situation: situation.hour >= EVENING_STARTS,
    "hour sin": lambda situation: situation.waves[0],
    "hour cos": lambda situation: situation.waves[1],
    "weekend": lambda situation: situation.weekday >= SATURDAY,
    "weekday sin": lambda situation: situation.waves[2],
    "weekday cos": lambda situation: situation.waves[3],
    "fresh": lambda situation: situation.age_days < FRESH_DAYS,
}


class TermError(ValueError):
    """The text is not a term. The message says why."""


@dataclass(frozen=True, order=True)
class Factor:
    """A feature, one of its levels, or something that is worked out from it."""

    of_task: bool
    name: str
    feature: str = field(compare=False)
    values: _Values = field(compare=False, repr=False)


@dataclass(frozen=True)
class Term:
    """The product of two factors, of one, or of none, which is the bias."""

    factors: tuple[Factor, ...]  # sorted, so that a*b equals b*a

    @property
    def name(self) -> str:
        """Its usual spelling, in which the moment or the user comes before the task."""
        return "*".join(factor.name for factor in self.factors) or BIAS

    @property
    def of_task(self) -> bool:
        """Whether it can tell one candidate from another."""
        return any(factor.of_task for factor in self.factors)

    @property
    def features(self) -> set[str]:
        return {factor.feature for factor in self.factors}

    def values(self, situation: Situation) -> NDArray[Any]:
        """[candidate, user] if it is `of_task`, or else [user]. They may be booleans."""
        if not self.factors:
            return np.ones(len(situation.hour))
        first, *rest = (factor.values(situation) for factor in self.factors)
        return first * rest[0] if rest else first


def parse_term(text: str, features: Mapping[str, Feature]) -> Term:
    """`features` are all that it may use, the default ones included. Raises `TermError`.

    >>> parse_term("overdue * evening", DEFAULT_FEATURES).name
    'evening*overdue'
    """
    if len(text) > _LONGEST_TERM:
        raise TermError(f"{text[:40]!r}… is too long to be a term.")
    if text.strip() == BIAS:
        return Term(())
    # A level may itself contain a star, so each reading is tried.
    readings = [[text], *([text[: sign.start()], text[sign.end() :]] for sign in re.finditer("[*×]", text))]
    for parts in readings:
        factors = [factor for part in parts if (factor := _factor(part.strip(), features))]
        if len(factors) == len(parts):
            return Term(tuple(sorted(factors)))
    raise TermError(_why_not(text, features))


def factor_names(features: Mapping[str, Feature]) -> Iterator[str]:
    """Every term of these features that is neither the bias nor a product."""
    for name, feature in features.items():
        yield from [f"{name}={level}" for level in feature.level_names] or [name]
        yield from (derived for derived, source in DERIVED_FROM.items() if source == name)


def _factor(text: str, features: Mapping[str, Feature]) -> Factor | None:
    name, has_level, level = (part.strip() for part in text.partition("="))
    source = DERIVED_FROM.get(name, name)
    feature = features.get(source)
    if feature is None or (level not in (feature.levels or ()) if has_level else feature.levels):
        return None
    if has_level:
        return Factor(feature.of_task, f"{name}={level}", name, lambda now: now.has_level(name, level))
    values = _DERIVED.get(name) or (lambda now: feature.scaled(now.value(name)))
    return Factor(feature.of_task, name, source, values)


def _why_not(text: str, features: Mapping[str, Feature]) -> str:
    parts = [part.strip() for part in re.split("[*×]", text)]
    wrong = next((part for part in parts if not _factor(part, features)), None)
    opening = f"{text!r} is not a term"
    if wrong is None or wrong == BIAS:
        return f"{opening}. A product has two parts, and neither is {BIAS}."
    name, has_level, level = (part.strip() for part in wrong.partition("="))
    if feature := features.get(name):
        if not feature.levels:
            return f"{opening}: '{name}' has no levels, since it is {feature.in_words}."
        if has_level:
            return f"{opening}: '{name}' has no level '{level}'.{did_you_mean(level, feature.levels)}"
        return f"{opening}: '{name}' is a category. Name a level, as in {name}={feature.level_names[0]}."
    if DERIVED_FROM.get(name, name) in DEFAULT_FEATURES.keys() - features.keys():
        return f"{opening} here, where there is no '{DERIVED_FROM.get(name, name)}'."
    meant = [f" Did you mean '{ours}'?" for ours, wire in WIRE_NAMES.items() if wire == name]
    hint = meant[0] if meant else did_you_mean(name, [BIAS, *features, *DERIVED_FROM])
    unknown = "." if name == text else f": there is no feature '{name}'."
    return (
        f"{opening}{unknown}{hint} Use {BIAS}, a feature ({', '.join(features)}), "
        "a level as NAME=LEVEL, or a product as A*B."
    )
