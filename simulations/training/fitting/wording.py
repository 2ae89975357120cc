"""What a kind of user welcomes, in words. Only effects that are both clear and large are named."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from policies.algorithms.arrays import Floats
from policies.algorithms.feature_list import Feature
from policies.algorithms.features import HOUR_TERMS, WEEKDAY_TERMS
from policies.algorithms.terms import Factor, parse_term

NO_TASTE = "Shows no clear taste in tasks."

_STANDARD_ERRORS = 3.5
# As a share of the rewards' standard deviation.
_SMALLEST_EFFECT = 0.15
_MOST_TASTES, _MOST_CONDITIONS = 3, 2
_TASKS = {"priority": "urgent tasks", "overdue": "overdue tasks", "age": "old tasks", "fresh": "new tasks"}
_TIMES = {"morning": "in the morning", "evening": "in the evening", "weekend": "at weekends"}
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")

# A weighted sum of factors, by name. The name "" stands for no factor.
_Blend = Mapping[str, float]


@dataclass(frozen=True)
class _Effect:
    size: float  # in reward
    tasks: str
    condition: str = ""


class Wording:
    """`means` [term] are the terms' means in the data, and `deviation` the rewards' standard deviation."""

    def __init__(
        self, terms: Sequence[str], features: Mapping[str, Feature], means: Floats, deviation: float
    ) -> None:
        parsed = [parse_term(term, features).factors for term in terms]
        self._features = features
        self._smallest = _SMALLEST_EFFECT * deviation
        self._factors = {factor.name: factor for factors in parsed for factor in factors}
        self._pairs = [(*(factor.name for factor in factors), "", "")[:2] for factors in parsed]
        alone = {first: mean for (first, second), mean in zip(self._pairs, means, strict=True) if not second}
        self._usually = (
            {name: self._middle(factor) for name, factor in self._factors.items()} | alone | {"": 1}
        )

    def describe(self, weights: Floats, errors: Floats) -> str:
        """`errors` [term, term] is the covariance of the estimate of `weights` [term]."""
        effects = [
            _Effect(size, tasks, condition)
            for contrast, tasks, condition in self._contrasts(weights)
            if abs(size := float(contrast @ weights))
            > max(self._smallest, _STANDARD_ERRORS * abs(float(contrast @ errors @ contrast)) ** 0.5)
        ]
        effects.sort(key=lambda effect: -abs(effect.size))
        sentences = []
        for verb, sign in (("Welcomes", 1), ("Dislikes", -1)):
            if tastes := [each.tasks for each in effects if not each.condition and each.size * sign > 0]:
                *others, last = tastes[:_MOST_TASTES]
                sentences.append(f"{verb} {', '.join(others)}{' and ' * bool(others)}{last}.")
        for each in [each for each in effects if each.condition][:_MOST_CONDITIONS]:
            sentences.append(f"Likes {each.tasks} {'more' if each.size > 0 else 'less'} {each.condition}.")
        return " ".join(sentences) or NO_TASTE

    def _contrasts(self, weights: Floats) -> Iterator[tuple[Floats, str, str]]:
        """Each way to combine the weights that has a meaning, with its tasks and its condition."""
        waves = (*HOUR_TERMS, *WEEKDAY_TERMS)
        shared = [each for each in self._factors.values() if not each.of_task and each.name not in waves]
        for task in (each for each in self._factors.values() if each.of_task):
            own, tasks = self._against_the_rest(task), self._tasks(task)
            yield self._contrast(own, self._usually), tasks, ""
            for factor in shared:
                yield self._contrast(own, self._against_the_rest(factor)), tasks, self._condition(factor)
            for names, period in ((HOUR_TERMS, 24), (WEEKDAY_TERMS, 7)):
                sine, cosine = (self._contrast(own, {name: 1}) for name in names)
                angle = float(np.arctan2(sine @ weights, cosine @ weights))
                peak = round(angle / (2 * np.pi) * period) % period
                when = f"around {peak:02}:00" if names is HOUR_TERMS else f"around {_DAYS[peak]}"
                yield np.sin(angle) * sine + np.cos(angle) * cosine, tasks, when

    def _contrast(self, one: _Blend, other: _Blend) -> Floats:
        return np.array(
            [one.get(a, 0) * other.get(b, 0) + one.get(b, 0) * other.get(a, 0) for a, b in self._pairs]
        )

    def _against_the_rest(self, factor: Factor) -> _Blend:
        """A level's weight means something only beside those of the other levels."""
        levels = self._features[factor.feature].level_names
        return {f"{factor.feature}={level}": -1 / (len(levels) - 1) for level in levels} | {factor.name: 1}

    def _middle(self, factor: Factor) -> float:
        if factor.name in (*HOUR_TERMS, *WEEKDAY_TERMS):
            return 0
        return 1 / (len(self._features[factor.feature].level_names) or 2)

    def _tasks(self, factor: Factor) -> str:
        return _TASKS.get(factor.name) or f"tasks where {self._clause(factor)}"

    def _condition(self, factor: Factor) -> str:
        return _TIMES.get(factor.name) or f"when {self._clause(factor)}"

    def _clause(self, factor: Factor) -> str:
        name, _, level = factor.name.partition("=")
        value = {"flag": "yes", "number": "high", "category": f"“{level}”"}
        return f"{name} is {value[self._features[factor.feature].kind]}"
