"""Harm that one night is too small to show, and that several show together."""

from collections.abc import Sequence

from simulations.nightly.findings import PooledEffect, Reading
from simulations.stats.comparison import corrected_level
from simulations.stats.estimate import Estimate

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
