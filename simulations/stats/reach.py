"""What a run that has not started could detect."""

from collections.abc import Mapping
from dataclasses import dataclass

from simulations.records.config import RunConfig
from simulations.stats.comparison import corrected_level
from simulations.stats.power import NEGLIGIBLE, detectable_difference, users_to_detect


@dataclass(frozen=True)
class Reach:
    challenger: str  # the hardest to measure
    deviation: float
    detectable: float | None = None  # None for one user
    users_advised: int | None = None  # None without a smallest effect


def reach_of(config: RunConfig, deviations: Mapping[str, float]) -> Reach | None:
    """`deviations` are the standard deviations of per-user differences, by challenger."""
    names = [
        policy.name
        for policy in config.policies
        if policy.name in deviations and not policy.is_reference and policy.name not in config.controls
    ]
    if not names:
        return None
    hardest = max(names, key=deviations.__getitem__)
    deviation, level = deviations[hardest], corrected_level(config.n_challengers)
    if deviation < NEGLIGIBLE:
        return Reach(hardest, 0.0)
    return Reach(
        hardest,
        deviation,
        detectable_difference(config.n_users, deviation, level) if config.n_users > 1 else None,
        users_to_detect(config.min_effect, deviation, level) if config.min_effect >= NEGLIGIBLE else None,
    )
