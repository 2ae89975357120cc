"""The kernels behind `Features`: products with features that are kept as factors, and never spelt out."""

import numpy as np

from oo_admin.kernels.kernel import kernel
from oo_admin.kernels.sums import add_dot
from policies.algorithms.arrays import Floats, Ints

_FACTORS = {"own": "f8[term, candidate+, user]", "shared": "f8[shared, user]", "own_at": "i8"}


def _fold(
    users: range, row: Floats, shared: Floats, own_at: int, intercept: Floats, slopes: Floats, part: Floats
) -> None:
    """A `row` [feature, user] times x, as an `intercept` [user] and `slopes` [term, user] on own terms."""
    n_own, shared_end = len(slopes), len(slopes) + len(shared)
    add_dot(users, intercept, row[:own_at], shared[:own_at])
    if len(shared) > own_at:
        for user in users:
            part[user] = 0
        add_dot(users, part, row[own_at + n_own : shared_end], shared[own_at:])
        for user in users:
            intercept[user] += part[user]
    for term in range(n_own):
        if len(row) > shared_end:
            add_dot(users, slopes[term], row[shared_end + term :: n_own], shared[:-1])
        for user in users:
            slopes[term, user] += row[own_at + term, user]


@kernel(
    weights="f8[feature, user]",
    **_FACTORS,
    products="makes f8[candidate, user]",
    intercept="scratch f8[user]",
    slopes="scratch f8[term, user]",
    part="scratch f8[user]",
)
def dot(
    users: range,
    weights: Floats,
    own: Floats,
    shared: Floats,
    own_at: int,
    products: Floats,
    intercept: Floats,
    slopes: Floats,
    part: Floats,
) -> None:
    _fold(users, weights, shared, own_at, intercept, slopes, part)
    for candidate in range(len(products)):
        add_dot(users, products[candidate], slopes, own[:, candidate])
        for user in users:
            products[candidate, user] += intercept[user]


@kernel(
    matrix="f8[row, feature, user]",
    **_FACTORS,
    norms="makes f8[candidate, user]",
    intercepts="scratch f8[row, user]",
    slopes="scratch f8[row, term, user]",
    squares="scratch f8[term, term, user]",
    mixed="scratch f8[term, user]",
    inner="scratch f8[term, user]",
    part="scratch f8[user]",
)
def factored_norms(
    users: range,
    matrix: Floats,
    own: Floats,
    shared: Floats,
    own_at: int,
    norms: Floats,
    intercepts: Floats,
    slopes: Floats,
    squares: Floats,
    mixed: Floats,
    inner: Floats,
    part: Floats,
) -> None:
    """|a + By|² as yᵀ(BᵀBy + 2Bᵀa) + aᵀa, where y is a candidate's own terms."""
    for row in range(len(matrix)):
        _fold(users, matrix[row], shared, own_at, intercepts[row], slopes[row], part)
    for user in users:
        part[user] = 0
    add_dot(users, part, intercepts, intercepts)
    for term in range(len(own)):
        add_dot(users, mixed[term], intercepts, slopes[:, term])
        for other in range(term + 1):
            add_dot(users, squares[term, other], slopes[:, term], slopes[:, other])
            for user in users:
                squares[other, term, user] = squares[term, other, user]
    for candidate in range(len(norms)):
        for term in range(len(own)):
            for user in users:
                inner[term, user] = 0
            add_dot(users, inner[term], squares[term], own[:, candidate])
            for user in users:
                inner[term, user] += 2 * mixed[term, user]
        add_dot(users, norms[candidate], inner, own[:, candidate])
        for user in users:
            norms[candidate, user] = abs(norms[candidate, user] + part[user])


@kernel(
    matrix="f8[row, feature, user]",
    values="f8[feature, candidate, user]",
    norms="makes f8[candidate, user]",
    product="scratch f8[user]",
)
def plain_norms(users: range, matrix: Floats, values: Floats, norms: Floats, product: Floats) -> None:
    for row in range(len(matrix)):
        for candidate in range(len(norms)):
            add_dot(users, product, matrix[row], values[:, candidate])
            for user in users:
                norms[candidate, user] += product[user] * product[user]
                product[user] = 0


@kernel(**_FACTORS, position="i2[user]", values="makes f8[feature, user]")
def picks(users: range, own: Floats, shared: Floats, own_at: int, position: Ints, values: Floats) -> None:
    """One candidate's features, spelt out. Those beyond the own and the shared ones are the crossed ones."""
    n_own, shared_end = len(own), len(own) + len(shared)
    for term in range(n_own):
        for user in users:
            values[own_at + term, user] = own[term, min(np.uint16(position[user]), own.shape[1] - 1), user]
    for term in range(len(shared)):
        for user in users:
            values[term + n_own * (term >= own_at), user] = shared[term, user]
    for cross in range(len(values) - shared_end):
        for user in users:
            values[shared_end + cross, user] = (
                shared[cross // n_own, user] * values[own_at + cross % n_own, user]
            )
