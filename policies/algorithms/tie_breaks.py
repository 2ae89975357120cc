"""From scores to a choice. Ties break at random."""

import numpy as np

from oo_admin.kernels.kernel import kernel
from policies.algorithms.arrays import Bools, Floats, Ints
from policies.algorithms.interface import Choice, Noise

# Scores that are equal on paper can differ by rounding, which must not decide between them.
TIE_TOLERANCE = 1e-11


def greedy(scores: Floats, eligible: Bools, uniform: Floats) -> Choice:
    """The choice of each user's best eligible candidate.

    `scores` and `eligible` are [candidate, user]. `uniform` [user], usually `noise(1)[0]`, breaks ties.

    >>> choice = greedy(np.array([[0.1], [0.7], [0.7]]), np.ones((3, 1), bool), uniform=np.array([0.9]))
    >>> choice.position.tolist(), choice.propensity.tolist()
    ([2], [0.5])
    """
    return Choice(*_choose(_plain(scores), eligible, 0, uniform, uniform))


def mostly_greedy(scores: Floats, eligible: Bools, epsilon: float, noise: Noise) -> Choice:
    """Like `greedy`, but with probability `epsilon` any eligible candidate."""
    return Choice(*_choose(scores, eligible, epsilon, *noise(2)))


def pick_evenly(pool: Bools, uniform: Floats) -> Ints:
    """The position of one of each user's candidates in `pool`, all equally likely."""
    return greedy(np.zeros(pool.shape), pool, uniform).position


def _plain(scores: Floats) -> Floats:
    """A plug-in's scores. One that is masked never wins."""
    if np.ndim(scores) != 2:
        raise ValueError(f"The scores have the shape {np.shape(scores)}, which is not [candidate, user].")
    return np.ma.filled(scores.astype(float), -np.inf) if hasattr(scores, "mask") else scores


def _find_tie(users: range, scores: Floats, eligible: Bools, least: Floats) -> None:
    """The `least` score that ties with the top one. It is not a number where an eligible score is not."""
    for u in users:
        least[u] = -np.inf
    for candidate in range(len(scores)):
        for u in users:
            score = scores[candidate, u]
            leads = eligible[candidate, u] & ((score > least[u]) | np.isnan(score))
            least[u] = score if leads else least[u]
    for u in users:
        least[u] -= TIE_TOLERANCE * abs(least[u])


@kernel(
    scores="f8[candidate+, user]",
    eligible="b1[candidate, user]",
    epsilon="f8",
    whether="f8[user]",
    which="f8[user]",
    position="makes i2[user]",
    score="makes f8[user]",
    propensity="makes f8[user]",
    ok="makes b1[user]",
    least="scratch f8[user]",
    pool="scratch b1[candidate, user]",
    counts="scratch i2[3, user]",
)
def _choose(
    users: range,
    scores: Floats,
    eligible: Bools,
    epsilon: float,
    whether: Floats,
    which: Floats,
    position: Ints,
    score: Floats,
    propensity: Floats,
    ok: Bools,
    least: Floats,
    pool: Bools,
    counts: Ints,
) -> None:
    n_eligible, n_tied, to_skip = counts[0], counts[1], counts[2]
    _find_tie(users, scores, eligible, least)
    for candidate in range(len(scores)):
        for u in users:
            tied = eligible[candidate, u] & (scores[candidate, u] >= least[u])
            n_tied[u] += tied
            pool[candidate, u] = tied | (eligible[candidate, u] & (whether[u] < epsilon))
        for u in users:
            n_eligible[u] += eligible[candidate, u]
    for u in users:
        to_skip[u] = np.int32(which[u] * np.int32(n_eligible[u] if whether[u] < epsilon else n_tied[u]))
    for candidate in range(len(scores) - 1):
        for u in users:
            to_skip[u] -= pool[candidate, u]
            position[u] += to_skip[u] >= 0
    for u in users:
        score[u] = scores[position[u], u]
    for u in users:
        propensity[u] = epsilon / n_eligible[u] + (1 - epsilon) * (score[u] >= least[u]) / n_tied[u]
        ok[u] = True
