"""From scores to a choice. Ties break at random."""

import numpy as np

from policies.algorithms.arrays import Bools, Floats, Ints, at
from policies.algorithms.interface import Choice, Noise

# Scores that are equal on paper can differ by rounding, which must not decide between them.
TIE_TOLERANCE = 1e-11


def best(scores: Floats, eligible: Bools) -> Bools:
    """The eligible candidates that share each user's top score: [candidate, user]."""
    if not eligible.all():
        scores = np.where(eligible, scores, -np.inf)
    top = scores.max(axis=0)
    tied: Bools = scores >= top - TIE_TOLERANCE * np.abs(top)
    return tied


def count(pool: Bools) -> Ints:
    """How many candidates each user has in `pool` [candidate, user]."""
    counts: Ints = pool.view(np.uint8).sum(axis=0, dtype=np.int16)
    return counts


def pick_evenly(pool: Bools, uniform: Floats) -> Ints:
    """The position of one of each user's candidates in `pool`, all equally likely."""
    to_skip = (uniform * count(pool)).astype(np.int16)
    # Row by row, which is several times faster than cumsum along this axis.
    seen = pool[:-1].astype(np.int16)
    for row in range(1, len(seen)):
        seen[row] += seen[row - 1]
    return count(seen <= to_skip)


def greedy(scores: Floats, eligible: Bools, uniform: Floats) -> Choice:
    """The choice of each user's best eligible candidate.

    `scores` and `eligible` are [candidate, user]. `uniform` [user], usually `noise(1)[0]`, breaks ties.

    >>> choice = greedy(np.array([[0.1], [0.7], [0.7]]), np.ones((3, 1), bool), uniform=np.array([0.9]))
    >>> choice.position.tolist(), choice.propensity.tolist()
    ([2], [0.5])
    """
    tied = best(scores, eligible)
    position = pick_evenly(tied, uniform)
    return Choice(position, at(scores, position), 1 / count(tied), np.ones(len(position), dtype=bool))


def mostly_greedy(scores: Floats, eligible: Bools, epsilon: float, noise: Noise) -> Choice:
    """Like `greedy`, but with probability `epsilon` any eligible candidate."""
    tied = best(scores, eligible)
    whether, which = noise(2)
    position = pick_evenly(tied | (eligible & (whether < epsilon)), which)
    propensity = epsilon / count(eligible) + (1 - epsilon) * at(tied, position) / count(tied)
    return Choice(position, at(scores, position), propensity, np.ones(len(position), dtype=bool))
