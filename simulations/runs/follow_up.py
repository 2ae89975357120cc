"""The larger run that would settle an inconclusive comparison."""

from dataclasses import dataclass

from simulations.records.config import RunConfig
from simulations.records.result import Outcome, Verdict
from simulations.runs.presets import STANDARD
from simulations.runs.requests import most_users
from simulations.stats.verdict import may_agree_by_luck


@dataclass(frozen=True)
class FollowUp:
    challenger: str
    needed: int | None  # None where the run gives no estimate
    most: int
    offered: int | None  # None where no larger run is allowed

    @property
    def is_capped(self) -> bool:
        return self.needed is not None and self.needed > self.most


def follow_up(config: RunConfig, verdict: Verdict) -> FollowUp | None:
    """For the challenger that the verdict leads with, or else for the undecided one that is ahead."""
    undecided = [
        each
        for each in verdict.comparisons
        if (each.standing is Outcome.INCONCLUSIVE or may_agree_by_luck(each)) and not each.role
    ]
    if verdict.invalid or not undecided or not config.policies_learn:
        return None
    comparison = max(undecided, key=lambda each: (each.challenger == verdict.subject, each.difference or 0))
    most = most_users(config)
    users = min(comparison.users_needed or max(STANDARD.n_users, 2 * config.n_users), most)
    return FollowUp(
        comparison.challenger, comparison.users_needed, most, users if users > config.n_users else None
    )
