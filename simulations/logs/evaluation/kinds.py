"""Actions sorted into kinds, so that one which was not taken can be likened to those that were."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from policies.algorithms.arrays import Floats, Ints
from policies.algorithms.feature_list import DEFAULT_FEATURES, MAX_LEVELS, Feature
from policies.algorithms.terms import EVENING_STARTS, MORNING_ENDS
from simulations.logs.features import NEVER_CHOSEN, LogFeatures, numbers_of
from simulations.logs.importer.log import Categories, Column, Flags, Log

_QUINTILES = (0.2, 0.4, 0.6, 0.8)
_AGE_EDGES_DAYS = (2, 7, 14, 30)
_TIMES = (" before noon", " in the afternoon", " in the evening")
_TRAITS = (
    tuple(f"a tip of priority {priority}" for priority in range(1, 5)),
    ("a tip that is not overdue", "an overdue tip"),
    tuple(f"a tip {age} days old" for age in ("under 2", "2 to 7", "7 to 14", "14 to 30", "30 or more")),
)


@dataclass(frozen=True)
class Trait:
    """One way of grouping the kinds."""

    level: Ints  # [kind]
    names: tuple[str, ...] = ()  # [level], for tips


@dataclass(frozen=True)
class Offers:
    """The candidates of all decisions, as in `Candidates`."""

    offsets: Ints
    kind: Ints  # [candidate]
    chance: Floats  # [candidate], under the target


@dataclass(frozen=True)
class Kinds:
    """What the logger took, and what the target would."""

    logged: Ints  # [decision]
    traits: tuple[Trait, ...]
    offers: Offers | None = None  # None: every kind is always as likely as any other

    def expected(self, values: Floats) -> Floats:
        """Each decision's mean of `values` [kind] under the target."""
        if self.offers is None:
            return np.full(len(self.logged), values.mean())
        weighted = values[self.offers.kind]
        weighted *= self.offers.chance
        return np.add.reduceat(weighted, self.offers.offsets[:-1])


def of_actions(logged: Ints, n_actions: int) -> Kinds:
    return Kinds(logged, (Trait(np.arange(n_actions)),))


def of_candidates(log: Log, chance: Floats, read: Mapping[str, Feature]) -> Kinds:
    """By the default features and the time of day, or else by id, and by what else the target has `read`."""
    candidates = log.candidates
    assert candidates is not None
    if (tips := candidates.tips) is None:
        kind = candidates.action + 1
        traits = [Trait(np.arange(int(kind.max()) + 1))]
    else:
        times = ("",) if log.hour is None else _TIMES
        # Built in place, a byte each, since there can be many millions.
        kind = (tips.priority - 1).astype(np.uint8)
        kind *= len(_TRAITS[1])
        kind += tips.overdue
        kind *= len(_TRAITS[2])
        for edge in _AGE_EDGES_DAYS:
            kind += tips.age_days >= edge
        if log.hour is not None:
            time = np.digitize(log.hour, (MORNING_ENDS, EVENING_STARTS)).astype(np.uint8)
            kind *= len(times)
            kind += time.repeat(candidates.counts)
        *levels, when = np.indices((*map(len, _TRAITS), len(times))).reshape(len(_TRAITS) + 1, -1)
        traits = [
            Trait(level * len(times) + when, tuple(name + time for name in names for time in times))
            for level, names in zip(levels, _TRAITS, strict=True)
        ]
    for name, feature in read.items():
        if feature.of_task and (tips is None or name not in DEFAULT_FEATURES):
            column = LogFeatures.of_candidates(log).column(name, feature)
            kind, traits = _refined(kind, traits, name, column)
    return Kinds(kind[candidates.chosen_index], tuple(traits), Offers(candidates.offsets, kind, chance))


def _refined(kind: Ints, traits: list[Trait], name: str, column: Column) -> tuple[Ints, list[Trait]]:
    """With one more trait. Only the kinds that occur are kept."""
    if isinstance(column, Categories) and (len(column.labels) > MAX_LEVELS or NEVER_CHOSEN in column.labels):
        return kind, traits
    level = levels_of(column)
    n_levels = int(level.max()) + 1
    pairs, kind = np.unique(kind.astype(np.int64) * n_levels + level, return_inverse=True)
    before, own = np.divmod(pairs, n_levels)
    if isinstance(column, Flags | Categories):
        words = ["missing", *(column.labels if isinstance(column, Categories) else ("no", "yes"))]
    else:
        alike = (numbers_of(column)[level == each] for each in range(n_levels))
        words = [f"{each.min():g} to {each.max():g}" if len(each) else "" for each in alike]
    names = tuple(f"a tip whose '{name}' is {word}" for word in words)
    return kind, [*(Trait(each.level[before], each.names) for each in traits), Trait(own, names)]


def levels_of(column: Column) -> Ints:
    """Numbers go by quintile. Level 0 is for a missing value."""
    if isinstance(column, Flags | Categories):
        return column.codes + 1
    known = np.isfinite(column)
    levels = np.zeros(len(column), np.uint8)
    if known.any():
        # Values on an edge get a level of their own, so that a rare 0 or a rare 1 is told from the rest.
        values = column[known]
        edges = np.quantile(values, _QUINTILES)
        levels[known] = 1 + np.searchsorted(edges, values, "left") + np.searchsorted(edges, values, "right")
    return levels
