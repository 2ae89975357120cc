"""Where personas differ in their users' own features."""

from collections.abc import Mapping

import numpy as np
from scipy.special import chdtrc

from policies.algorithms.arrays import Floats
from policies.algorithms.feature_list import Distribution, Feature
from simulations.logs.fitting.histories import Histories
from simulations.records.scenario import Persona

_FALSE_ALARMS = 0.01


def with_user_features(
    personas: tuple[Persona, ...], members: Floats, histories: Histories, own: Mapping[str, Feature]
) -> tuple[Persona, ...]:
    """Each with its own shares of a feature that differs beyond chance. `members` is [user, persona]."""
    found: list[dict[str, Distribution]] = [{} for _ in personas]
    for name, feature in own.items():
        if feature.of != "user" or feature.kind == "number" or len(personas) < 2:
            continue
        values = histories.cells.features[name][histories.cell[histories.step == 0]]
        codes, code = np.unique(values.astype(int), return_inverse=True)
        counts = members.T.astype(float) @ np.eye(len(codes))[code] + 1e-9  # [persona, value]
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
        freedom = (len(personas) - 1) * (len(codes) - 1)
        if not freedom or chdtrc(freedom, ((counts - expected) ** 2 / expected).sum()) > _FALSE_ALARMS:
            continue
        for each, shares in zip(found, (counts / counts.sum(axis=1, keepdims=True)).round(3), strict=True):
            if feature.levels:
                levels = [histories.cells.levels[name][at] for at in codes]
                each[name] = Distribution(levels=dict(zip(levels, shares.tolist(), strict=True)))
            else:
                each[name] = Distribution(share=shares[1])
    return tuple(each.model_copy(update={"features": its}) for each, its in zip(personas, found, strict=True))
