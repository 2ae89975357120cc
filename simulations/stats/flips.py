"""How far one assumption must move to change the outcome that a verdict leads with.

A change's size is its share of a scale: the reward table's range for a reward, and all users for a share.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from policies.algorithms.rewards import MAX_REWARD
from simulations.records.config import RunConfig
from simulations.records.result import Outcome, Verdict
from simulations.records.totals import Tally
from simulations.stats.comparison import outcome_of, paired_estimate
from simulations.stats.estimate import Estimate
from simulations.stats.what_if import Assumptions, readable, scarce_personas

# Every step is tried, not bisected: an outcome can change and change back along the way.
STEPS = 200


@dataclass(frozen=True)
class Flip:
    kind: Literal["reward", "share"]
    name: str  # of the reward band or the persona
    before: float
    after: float
    size: float
    outcome: Outcome
    assumptions: Assumptions


def find_flips(config: RunConfig, tally: Tally, verdict: Verdict) -> list[Flip]:
    """For each assumption that can change the outcome, the least change that does. Smallest first."""
    if verdict.subject is None or verdict.invalid or verdict.outcome is Outcome.LOSES_USERS:
        return []
    policy = config.policy_names.index(verdict.subject)
    if not tally.paired_users[policy].any():
        return []
    search = _Search(config, tally, verdict, policy)
    flips = [search.in_reward(band) for band in range(len(search.own.rewards))]
    flips += [search.in_share(persona) for persona in range(len(search.own.shares))]
    return sorted(filter(None, flips), key=lambda flip: flip.size)


class _Search:
    def __init__(self, config: RunConfig, tally: Tally, verdict: Verdict, policy: int) -> None:
        self.config, self.tally, self.verdict, self.policy = config, tally, verdict, policy
        self.own = Assumptions.of(config)
        values = config.scenario.rewards.values / config.n_rounds
        scarce = scarce_personas(config, tally, np.ones(len(self.own.shares)))
        self.strata = {
            persona: paired_estimate(tally, policy, values, persona)
            for persona, name in enumerate(config.persona_names)
            if name not in scarce
        }

    def in_reward(self, band: int) -> Flip | None:
        rewards, before = list(self.own.rewards), self.own.rewards[band]
        scale = max(rewards) - min(rewards) or 1.0
        for size, rewards[band] in _values_nearest_first(before, scale, -MAX_REWARD, MAX_REWARD):
            estimate = paired_estimate(self.tally, self.policy, np.array(rewards) / self.config.n_rounds)
            if outcome := self._new_outcome(estimate):
                name, changed = self.config.scenario.rewards.labels[band], tuple(rewards)
                return Flip(
                    "reward", name, before, rewards[band], size, outcome, replace(self.own, rewards=changed)
                )
        return None

    def in_share(self, persona: int) -> Flip | None:
        """The other personas keep their proportions."""
        before = self.own.shares[persona]
        others = sum(share for index, share in enumerate(self.own.shares) if index != persona)
        if not others:
            return None
        for size, after in _values_nearest_first(before, 100, 0, 100):
            shares = [readable(share * (100 - after) / others) for share in self.own.shares]
            shares[persona] = after
            changed = replace(self.own, shares=tuple(shares))
            weights = {index: weight for index, weight in enumerate(changed.mix.tolist()) if weight}
            if not weights.keys() <= self.strata.keys():
                continue
            estimate = Estimate.stratified([(weights[index], self.strata[index]) for index in weights])
            if (outcome := self._new_outcome(estimate)) and not changed.has_mix_of(self.own):
                return Flip(
                    "share", self.config.persona_names[persona], before, after, size, outcome, changed
                )
        return None

    def _new_outcome(self, estimate: Estimate) -> Outcome | None:
        outcome = outcome_of(estimate.interval(self.verdict.level), self.config.min_effect)
        return None if outcome is self.verdict.outcome else outcome


def _values_nearest_first(
    start: float, scale: float, low: float, high: float
) -> Iterator[tuple[float, float]]:
    """The size of each change and the value that it leads to, nearest first, as far as the bounds."""
    seen = {start}
    for step in range(1, STEPS + 1):
        for direction in (-1, 1):
            value = readable(min(max(round(start + direction * scale * step / STEPS, 12), low), high))
            if value not in seen:
                seen.add(value)
                yield abs(value - start) / scale, value
