"""The model behind the direct method and doubly robust: a sum of effects, cross-fitted by user.

Each trait of the action and each column of context adds an effect for its level. Being a sum, it cannot see
that an action suits one context better than another, but for the time of day in the traits of tips.

Rows count in inverse proportion to their propensity. A logger that personalises shows each kind of tip to
those who like it, and an unweighted model would conclude that everyone does.
"""

from collections.abc import Sequence

import numpy as np

from policies.algorithms.arrays import Floats, Ints
from simulations.logs.evaluation.kinds import Kinds, levels_of
from simulations.logs.importer.log import Log
from simulations.stats.off_policy import Predictions, deal, effective_size

FOLDS = 5
# An effect is shrunk as if this many more rows had shown none.
_PRIOR_ROWS = 20
_SWEEPS = 8
# No row counts for more than one with this propensity.
_MIN_PROPENSITY = 0.001
_MAX_TRAINING_ROWS = 100_000


def predict(log: Log, kinds: Kinds, user: Ints, generator: np.random.Generator) -> Predictions:
    """There must be two users or more."""
    assert log.propensity is not None
    context = [levels_of(column) for column in log.context.values()]
    if log.hour is not None:
        context.append(log.hour)
    sizes = [int(each.max()) + 1 for each in (*(trait.level for trait in kinds.traits), *context)]
    fold = deal(user, FOLDS, generator)
    of_logged, of_target = np.empty((2, len(log)))
    by_fold = np.empty(int(fold.max()) + 1)

    for held_out in range(len(by_fold)):
        rows, training = np.flatnonzero(fold == held_out), np.flatnonzero(fold != held_out)
        if len(training) > _MAX_TRAINING_ROWS:
            training = generator.choice(training, _MAX_TRAINING_ROWS, replace=False)
        levels = [trait.level[kinds.logged[training]] for trait in kinds.traits]
        levels += [column[training] for column in context]
        weights = 1 / np.maximum(log.propensity[training], _MIN_PROPENSITY)
        mean, effects = _fit(log.reward[training], weights, levels, sizes)

        by_kind = np.sum([effects.pop(0)[trait.level] for trait in kinds.traits], axis=0)
        base = np.full(len(log), mean)
        for effect, column in zip(effects, context, strict=True):
            base += effect[column]
        expected = base + kinds.expected(by_kind)
        of_logged[rows] = base[rows] + by_kind[kinds.logged[rows]]
        of_target[rows], by_fold[held_out] = expected[rows], expected.mean()
    return Predictions(of_logged, of_target, by_fold)


def _fit(
    reward: Floats, weights: Floats, levels: Sequence[Ints], sizes: Sequence[int]
) -> tuple[float, list[Floats]]:
    """Ridge regression on the levels, one column at a time against what the others leave."""
    weights = weights * (effective_size(weights) / weights.sum())
    mean = float(np.average(reward, weights=weights))
    left = reward - mean
    effects: list[Floats] = [np.zeros(size) for size in sizes]
    counts = [np.bincount(level, weights, size) for level, size in zip(levels, sizes, strict=True)]
    for _ in range(_SWEEPS):
        for level, effect, count in zip(levels, effects, counts, strict=True):
            total = np.bincount(level, weights * left, len(effect))
            change = (total - _PRIOR_ROWS * effect) / (count + _PRIOR_ROWS)
            effect += change
            left -= change[level]
    return mean, effects
