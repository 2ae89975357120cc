"""Actions sorted into kinds, so that one which was not taken can be likened to those that were."""

from dataclasses import dataclass

import numpy as np

from policies.algorithms.arrays import Floats, Ints
from policies.algorithms.terms import EVENING_STARTS, MORNING_ENDS
from simulations.logs.importer.log import Log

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


def of_candidates(log: Log, chance: Floats) -> Kinds:
    """By the tips' features and the time of day, or else by their ids."""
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
    return Kinds(kind[candidates.chosen_index], tuple(traits), Offers(candidates.offsets, kind, chance))
