"""The verdict under another reward table or persona mix, from a run's sums alone."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from policies.algorithms.arrays import Floats
from simulations.records.config import RunConfig
from simulations.records.result import Verdict
from simulations.records.totals import Tally
from simulations.stats.comparison import too_many_affected
from simulations.stats.verdict import reach_verdict


class TooFewUsers(Exception):
    """The mix gives a share to personas of which the run has under two users, and so no spread."""

    def __init__(self, personas: list[str]) -> None:
        super().__init__(", ".join(personas))
        self.personas = personas


@dataclass(frozen=True)
class Assumptions:
    rewards: tuple[float, ...]  # [band]
    shares: tuple[float, ...]  # [persona], in percent; only their proportions count

    @classmethod
    def of(cls, config: RunConfig) -> Self:
        weights = [persona.weight for persona in config.scenario.personas]
        shares = (readable(100 * weight / sum(weights)) for weight in weights)
        return cls(tuple(config.scenario.rewards.values.tolist()), tuple(shares))

    @property
    def mix(self) -> Floats:
        shares: Floats = np.array(self.shares)
        return shares / sum(self.shares)

    def has_mix_of(self, other: Self) -> bool:
        return np.allclose(self.mix, other.mix, rtol=1e-9, atol=0)


def readable(value: float) -> float:
    """Short enough for a form, from which it comes back unchanged."""
    return float(f"{value:.6g}")


def verdict_under(config: RunConfig, tally: Tally, assumptions: Assumptions) -> Verdict:
    """Raises `TooFewUsers`."""
    mix = None if assumptions.has_mix_of(Assumptions.of(config)) else assumptions.mix
    if mix is not None and (scarce := scarce_personas(config, tally, mix)):
        raise TooFewUsers(scarce)
    rewards = config.scenario.rewards.with_values(assumptions.rewards)
    scenario = config.scenario.model_copy(update={"rewards": rewards})
    return reach_verdict(config.model_copy(update={"scenario": scenario}), tally, mix)


def scarce_personas(config: RunConfig, tally: Tally, mix: Floats) -> list[str]:
    """Those with a share in `mix`, and under two users in some valid comparison."""
    fewest = tally.users
    for users in tally.paired_users[1:]:
        if not too_many_affected(int(users.sum()), tally.n_reached):
            fewest = np.minimum(fewest, users)
    return [config.persona_names[persona] for persona in np.flatnonzero((mix > 0) & (fewest < 2))]
