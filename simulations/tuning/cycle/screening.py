"""Which few of a scenario's features the search will write rules about.

Features are screened one at a time, and in pairs of a task's and a moment's, so that one which matters only
in a product is found too. This chooses where to look, and proves nothing: the gate does that.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from math import prod

import numpy as np

from policies.algorithms.arrays import Bools, Floats, Ints
from policies.algorithms.feature_list import DEFAULT_FEATURES, Feature
from simulations.tuning.cycle import axes
from simulations.tuning.cycle.axes import Axis
from simulations.tuning.cycle.conditions import Space
from simulations.tuning.cycle.interfaces import ContrastedEpisodes

# In standard deviations of a chi-square. Below this, a feature would only spread the evidence thinner.
_STANDS_OUT = 2.0
# These bound the search's time and memory. A cell is a persona at a time.
_MOST_AXES, _MOST_BANDS, _MOST_KINDS, _MOST_TIMES, _MOST_CELLS = 3, 8, 256, 140, 700


@dataclass
class _Candidate:
    axis: Axis
    bands: Ints  # of each pick, or of its moment: [sample, decision]
    by_band: Floats  # [band]: the most that it stood out
    category: tuple[str, Feature] | None
    score: float = -np.inf

    def note(self, squares: Floats) -> None:
        """`squares` are the squared z-scores of a table's cells: [band of this axis, band of another]."""
        self.score = max(self.score, _excess(squares.sum(), int(np.count_nonzero(squares))))
        self.by_band = np.maximum(self.by_band, squares.max(axis=1))

    def own_effect_removed(self, reward: Floats, judged: Bools) -> Floats:
        """Contrasting the attempts has done that already, for a moment that they share."""
        return _less_means(reward, self.bands[judged]) if (self.bands != self.bands[0]).any() else reward

    def narrowed(self) -> Axis:
        """A category keeps the levels that stood out most, with those first."""
        if self.category is None or self.axis.size <= 2:
            return self.axis
        kept = self.axis.size if self.axis.size <= _MOST_BANDS else _MOST_BANDS - 1
        return axes.declared(*self.category, np.argsort(-self.by_band, kind="stable")[:kept].tolist())


def space_for(evidence: ContrastedEpisodes) -> Space:
    situation = evidence.decisions
    if evidence.features.keys() <= DEFAULT_FEATURES.keys():
        return Space([axes.default_tasks()], [axes.clock()], situation.levels)

    judged, reward = evidence.contrasted_picks()
    tasks, moments = _candidates(evidence, evidence.features)
    for task in tasks:
        picked, size = task.bands[judged], task.axis.size
        task.note(_squared_z(picked, reward[judged], (size, 1)))
        rest = _less_means(reward[judged], picked)
        for moment in moments:
            cells = (task.bands.astype(np.intp) * moment.axis.size + moment.bands)[judged]
            squares = _squared_z(cells, moment.own_effect_removed(rest, judged), (size, moment.axis.size))
            task.note(squares)
            moment.note(squares.T)

    most_times = min(_MOST_TIMES, _MOST_CELLS // len(np.unique(evidence.persona)))
    best = max(tasks, key=lambda each: each.score)
    chosen = _chosen(tasks, _MOST_KINDS) or [best.narrowed()]
    return Space(chosen, _chosen(moments, most_times), situation.levels)


def _candidates(
    evidence: ContrastedEpisodes, features: Mapping[str, Feature]
) -> tuple[list[_Candidate], list[_Candidate]]:
    """Those of tasks, and those of moments."""
    tasks: list[_Candidate] = []
    moments: list[_Candidate] = []

    def add(axis: Axis, category: tuple[str, Feature] | None = None) -> None:
        bands, of_task = evidence.of_picks(axis.band).astype(np.uint8), axis.band(evidence.picks[0]).ndim == 2
        (tasks if of_task else moments).append(_Candidate(axis, bands, np.zeros(axis.size), category))

    add(axes.clock())
    if "priority" in features:
        add(axes.default_tasks())
    for name, feature in features.items():
        if name not in DEFAULT_FEATURES:
            add(axes.declared(name, feature), (name, feature) if feature.levels else None)
    return tasks, moments


def _less_means(reward: Floats, bands: Ints) -> Floats:
    means = np.bincount(bands, reward) / np.maximum(np.bincount(bands), 1)
    rest: Floats = reward - means[bands]
    return rest


def _squared_z(cells: Ints, reward: Floats, shape: tuple[int, int]) -> Floats:
    """Of the sum of the rewards in each cell, against a mean of zero. 0 for an empty cell."""
    sums, variances = (np.bincount(cells, weights, prod(shape)) for weights in (reward, reward * reward))
    squares: Floats = (sums * sums / np.maximum(variances, 1e-12)).reshape(shape)
    return squares


def _excess(chi_square: float, degrees: int) -> float:
    return float((chi_square - degrees) / np.sqrt(2 * max(degrees, 1)))


def _chosen(candidates: list[_Candidate], most_cells: int) -> list[Axis]:
    chosen: list[Axis] = []
    for candidate in sorted(candidates, key=lambda each: -each.score):
        axis = candidate.narrowed()
        fits = len(chosen) < _MOST_AXES and prod(each.size for each in (*chosen, axis)) <= most_cells
        if fits and candidate.score > _STANDS_OUT:
            chosen.append(axis)
    return chosen
