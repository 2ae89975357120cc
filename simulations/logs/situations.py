"""The one way from a log's rows to what a policy sees."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from policies.algorithms.arrays import Bools, Ints
from policies.algorithms.feature_list import Feature
from policies.algorithms.situation import Situation
from simulations.logs.features import LogFeatures, numbers_of
from simulations.logs.importer.log import Categories

_WHOLE = ("hour", "weekday", "priority")


class Situations:
    """Decisions side by side, as if each were a user in a round, with the features in `needed`.

    First ask `source.mismatch(needed)`, and leave out the rows in `source.gaps(needed)`. Numbers stay in
    their own unit and categories keep the log's levels, so terms clamp and match them as in serving.
    """

    def __init__(self, source: LogFeatures, needed: Mapping[str, Feature]) -> None:
        self._needed, self._offsets = needed, source.offsets
        columns = {name: source.column(name, feature) for name, feature in needed.items()}
        self._values = {name: numbers_of(column) for name, column in columns.items()}
        self._levels = {name: each.labels for name, each in columns.items() if isinstance(each, Categories)}

    def chosen(self, rows: Ints) -> Situation:
        """With the logged action as the one candidate. The source is `LogFeatures.of_chosen(log)`."""
        assert self._offsets is None
        return self._situation(rows, rows[np.newaxis])

    def offered(self, rows: Ints) -> tuple[Situation, Bools]:
        """With all candidates, and [candidate, decision] false where a shorter list is padded.

        The source is `LogFeatures.of_candidates(log)`.
        """
        assert self._offsets is not None
        counts = self._offsets[rows + 1] - self._offsets[rows]
        positions = np.arange(counts.max())[:, np.newaxis]
        eligible = positions < counts
        return self._situation(rows, self._offsets[rows] + positions * eligible), eligible

    def _situation(self, rows: Ints, tasks: Ints) -> Situation:
        values: dict[str, NDArray[Any]] = {}
        for name, feature in self._needed.items():
            values[name] = self._values[name][tasks if feature.of_task else rows]
            if feature.kind == "flag":
                values[name] = values[name] == 1
            elif name in _WHOLE:
                values[name] = np.nan_to_num(values[name]).astype(int)
        return Situation.of((len(tasks), len(rows)), values, self._levels)
