"""The policy tree that parts visitors by their best treatment, and how stable its leaves are."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from policies.algorithms.arrays import Bools, Floats
from simulations.experiments.core.conditions import Condition
from simulations.experiments.core.encoding import Feature, matrix

REFITS = 50
MIN_JACCARD = 0.5
# Larger resamples cost time and change little: the doubt is in the posterior, not in who is resampled.
_MAX_RESAMPLE = 4000


@dataclass(frozen=True)
class Turn:
    feature: int
    step: int
    above: bool


Leaf = tuple[Turn, ...]


class PolicyTree:
    def __init__(
        self, features: Sequence[Feature], n_visitors: int, max_depth: int, min_share: float
    ) -> None:
        self._features = features
        self._steps = np.asfortranarray(matrix([each.steps for each in features], n_visitors), np.float32)
        self._max_depth = max_depth
        self._min_share = min_share

    def leaves(self, outcomes: Floats) -> list[Leaf]:
        """`outcomes` is `[visitor, treatment]`."""
        return self._grow(self._steps, outcomes)

    def members(self, leaf: Leaf) -> Bools:
        inside = np.ones(len(self._steps), dtype=bool)
        for turn in leaf:
            inside &= (self._steps[:, turn.feature] > turn.step) == turn.above
        return inside

    def conditions(self, leaf: Leaf) -> tuple[Condition, ...]:
        found: dict[str, Condition] = {}
        for turn in leaf:
            side = self._features[turn.feature].sides(turn.step)[turn.above]
            found[side.covariate] = found[side.covariate].narrowed(side) if side.covariate in found else side
        return tuple(found.values())

    def stability(self, segments: Sequence[Bools], draws: Floats, rng: np.random.Generator) -> list[float]:
        """For each segment, the share of refits that have a leaf like it.

        `draws` is `[treatment, visitor, draw]`. Each refit takes resampled visitors and another draw. The
        posterior mean is a fixed function of the covariates: refits on it would agree even in pure noise.
        """
        _, n_visitors, n_draws = draws.shape
        found = np.zeros(len(segments))
        for draw in np.linspace(0, n_draws - 1, REFITS).round().astype(int):
            rows = rng.integers(n_visitors, size=min(n_visitors, _MAX_RESAMPLE))
            leaves = [self.members(leaf) for leaf in self._grow(self._steps[rows], draws[:, rows, draw].T)]
            found += [any(_jaccard(segment, leaf) >= MIN_JACCARD for leaf in leaves) for segment in segments]
        return [float(count / REFITS) for count in found]

    def _grow(self, steps: Floats, outcomes: Floats) -> list[Leaf]:
        """A visitor counts by how far their best treatment leads the next, so near ties decide little."""
        ranked = np.sort(outcomes, axis=1)
        lead = ranked[:, -1] - ranked[:, -2]
        if not self._features or not lead.any():
            return [()]
        classifier = DecisionTreeClassifier(
            max_depth=self._max_depth,
            min_samples_leaf=math.ceil(round(self._min_share * len(steps), 6)),
            random_state=0,
        )
        classifier.fit(steps, outcomes.argmax(axis=1), sample_weight=lead / lead.mean())
        return [leaf for leaf, _ in _pruned(classifier.tree_, 0, ())]


def _pruned(tree: Any, node: int, path: Leaf) -> list[tuple[Leaf, int]]:
    """The leaves under a node, each with its treatment. A split that changes nobody's treatment is undone."""
    if tree.children_left[node] < 0:
        return [(path, int(tree.value[node].argmax()))]
    feature, step = int(tree.feature[node]), int(tree.threshold[node])
    below = [
        *_pruned(tree, tree.children_left[node], (*path, Turn(feature, step, above=False))),
        *_pruned(tree, tree.children_right[node], (*path, Turn(feature, step, above=True))),
    ]
    treatments = {treatment for _, treatment in below}
    return below if len(treatments) > 1 else [(path, treatments.pop())]


def _jaccard(first: Bools, second: Bools) -> float:
    return float(np.count_nonzero(first & second) / np.count_nonzero(first | second))
