"""The loop that most kernels spend their time in."""

from typing import Any

from numpy.typing import NDArray


def add_dot(users: range, total: NDArray[Any], left: NDArray[Any], right: NDArray[Any]) -> None:
    """Add the products of `left` and `right` [term, user] to `total` [user], one term after another.

    Storing the total costs more than a product does, so it takes up to three terms at a time.
    """
    n_terms = len(left)
    for t in range(0, n_terms - 2, 3):
        for u in users:
            so_far = total[u] + left[t, u] * right[t, u]
            total[u] = so_far + left[t + 1, u] * right[t + 1, u] + left[t + 2, u] * right[t + 2, u]
    if n_terms % 3 == 2:
        for u in users:
            total[u] = total[u] + left[-2, u] * right[-2, u] + left[-1, u] * right[-1, u]
    elif n_terms % 3 == 1:
        for u in users:
            total[u] += left[-1, u] * right[-1, u]
