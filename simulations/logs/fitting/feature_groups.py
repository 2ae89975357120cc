"""A declared feature's values in a few groups, for a fit's check."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from policies.algorithms.arrays import Bools
from policies.algorithms.feature_list import Feature

_MOST_LEVELS = 12
_PARTS = 3


@dataclass(frozen=True)
class Group:
    label: str
    members: Bools
    share: float  # in a run


def groups_of(feature: Feature, values: NDArray[Any], levels: tuple[str, ...]) -> list[Group]:
    """No and yes, the commonest levels, or thirds of the range. `values` of a category index `levels`."""
    if feature.share is not None:
        return [Group("no", values == 0, 1 - feature.share), Group("yes", values == 1, feature.share)]
    if weights := feature.levels:
        commonest = sorted(sorted(weights, key=lambda level: -weights[level])[:_MOST_LEVELS])
        total = sum(weights.values())
        return [Group(each, values == levels.index(each), weights[each] / total) for each in commonest]
    edges = np.linspace(*feature.span, _PARTS + 1)
    part = np.where(np.isnan(values), -1, np.digitize(values, edges[1:-1]))
    spans = enumerate(pairwise(edges))
    return [Group(f"{low:.4g} to {high:.4g}", part == at, 1 / _PARTS) for at, (low, high) in spans]
