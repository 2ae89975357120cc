"""The expected reward that picks forgo against the best candidate."""

import numpy as np

from oo_admin.kernels.kernel import kernel
from policies.algorithms.arrays import Bools, Floats, Ints


@kernel(
    expected="f4[candidate, user]",
    offered="b1[candidate, user]",
    position="u1[policy, user]",
    of_picks="makes f4[policy, user]",
    of_chance="makes f4[user]",
    best="makes u1[user]",
    top="scratch f4[user]",
    n_offered="scratch f4[user]",
    leader="scratch i4[user]",
)
def regrets(
    users: range,
    expected: Floats,
    offered: Bools,
    position: Ints,
    of_picks: Floats,
    of_chance: Floats,
    best: Ints,
    top: Floats,
    n_offered: Floats,
    leader: Ints,
) -> None:
    """Of each policy's pick and of a pick at random, and the first `best` position. 0 without a candidate."""
    for candidate in range(len(expected)):
        for u in users:
            reward, so_far = expected[candidate, u], top[u]
            leads = offered[candidate, u] & ((n_offered[u] == 0) | (reward > so_far))
            top[u] = reward if leads else so_far
            leader[u] = max(leader[u], np.int32(candidate * leads))
            n_offered[u] += np.float32(offered[candidate, u])
    for candidate in range(len(expected)):
        for u in users:
            of_chance[u] += (top[u] - expected[candidate, u]) * np.float32(offered[candidate, u])
    for u in users:
        of_chance[u] /= max(n_offered[u], np.float32(1))
        best[u] = leader[u]
    for policy in range(len(position)):
        for u in users:
            if n_offered[u] and position[policy, u] < len(expected):
                of_picks[policy, u] = top[u] - expected[position[policy, u], u]
