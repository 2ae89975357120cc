"""Harm that one night is too small to show, and that several show together."""

from collections.abc import Sequence

import numpy as np

from simulations.nightly.findings import PooledEffect, PooledRetention, Reading
from simulations.stats.comparison import corrected_level
from simulations.stats.estimate import Estimate
from simulations.stats.retention import retention_difference, stay_difference

NIGHTS_POOLED = 30


def weakest_persona(readings: Sequence[Reading]) -> PooledEffect | None:
    """The one most surely harmed, or else the worst off. `readings` are of one contest, newest first."""
    pooled = readings[:NIGHTS_POOLED]
    names = dict.fromkeys(name for reading in pooled for name in reading.personas)
    effects = []
    for name in names:
        nights = [reading.personas[name] for reading in pooled if name in reading.personas]
        users = sum(each.users for each in nights)
        strata = [
            (each.users / users, Estimate(each.users, each.mean, each.standard_error)) for each in nights
        ]
        estimate = Estimate.stratified(strata)
        if interval := estimate.interval(corrected_level(len(names))):
            effects.append(
                PooledEffect(persona=name, nights=len(nights), mean=estimate.mean, interval=interval)
            )
    return min(effects, key=lambda each: (not each.is_harm, each.mean), default=None)


def pooled_retention(readings: Sequence[Reading]) -> PooledRetention | None:
    """That of all users, unless only a persona's is measurably worse. `readings` are as above."""
    pooled = [reading.departures for reading in readings[:NIGHTS_POOLED]]
    names = dict.fromkeys(name for night in pooled for name in night)
    if not names:
        return None
    # As in a run's verdict, the rounds stayed count only where most users leave.
    most_leave = any(each.retention and each.retention.stay for each in readings[:NIGHTS_POOLED])
    level, effects = corrected_level(len(names) + 1), []
    for persona in (None, *names):
        groups = [each for night in pooled for name, each in night.items() if persona in (None, name)]
        users, kept, lost = np.array([(each.users, each.kept, each.lost) for each in groups]).T
        if found := retention_difference(users, kept, lost, level):
            stays = [(each.users, *each.stay) for each in groups if each.stay]
            if most_leave and stays:
                counts, sums, squares = np.array(stays).T
                found = found.model_copy(update={"stay": stay_difference(counts, sums, squares, level)})
            effects.append(PooledRetention(persona=persona, nights=len(pooled), **dict(found)))
    return next((each for each in effects if each.is_loss), effects[0])
