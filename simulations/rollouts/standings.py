"""An evaluation beside the built-in policies on the same seeds. The seed is the statistical unit."""

import math
from collections.abc import Sequence
from statistics import fmean, stdev

from oo_admin.record import Record
from policies.algorithms.catalog import PolicySpec
from simulations.records.result import Difference, Outcome
from simulations.rollouts.records import Episode
from simulations.rollouts.summary import Summary, summarise
from simulations.stats.comparison import ALPHA
from simulations.stats.estimate import Estimate

# With fewer seeds, a t interval leans too hard on rewards being normal to call a winner.
FEWEST_SEEDS = 10


class Rival(Record):
    name: str
    is_reference: bool
    summary: Summary
    mean_reward: float
    # The evaluated policy's reward minus this one's, on the seeds whose episode is complete.
    difference: Difference | None
    # For the evaluated policy. None where no call can be made.
    outcome: Outcome | None


class Standings(Record):
    """Rewards are per tip."""

    summary: Summary
    n_complete: int
    n_failed: int
    mean_reward: float | None  # of the complete episodes
    level: float
    rivals: tuple[Rival, ...]

    @property
    def n_incomplete(self) -> int:
        return self.summary.episode_count - self.n_complete - self.n_failed

    @property
    def all_complete(self) -> bool:
        return self.n_complete == self.summary.episode_count


def compare(
    episodes: Sequence[Episode], built_in: Sequence[tuple[PolicySpec, Sequence[Episode]]], n_rounds: int
) -> Standings:
    """The intervals against all but the reference hold together 95% of the time."""
    level = 1 - ALPHA / sum(not spec.is_reference for spec, _ in built_in)
    ours = _rewards(episodes, n_rounds)
    can_call = len(ours) == len(episodes) >= FEWEST_SEEDS
    rivals = []
    for spec, played in built_in:
        theirs = _rewards(played, n_rounds)
        difference = _difference([reward - theirs[seed] for seed, reward in ours.items()], level)
        rivals.append(
            Rival(
                name=spec.name,
                is_reference=spec.is_reference,
                summary=summarise(played),
                mean_reward=fmean(theirs.values()),
                difference=difference,
                outcome=_outcome(difference) if difference and can_call and not spec.is_reference else None,
            )
        )
    return Standings(
        summary=summarise(episodes),
        n_complete=len(ours),
        n_failed=sum(each.failed for each in episodes),
        mean_reward=fmean(ours.values()) if ours else None,
        level=level,
        rivals=tuple(rivals),
    )


def _rewards(episodes: Sequence[Episode], n_rounds: int) -> dict[int, float]:
    """Per tip, by seed, for the complete episodes."""
    return {
        each.seed: each.total_reward / n_rounds
        for each in episodes
        if each.complete and each.total_reward is not None
    }


def _difference(gaps: Sequence[float], level: float) -> Difference | None:
    if not gaps:
        return None
    standard_error = stdev(gaps) / math.sqrt(len(gaps)) if len(gaps) > 1 else None
    estimate = Estimate(len(gaps), fmean(gaps), standard_error)
    return Difference(mean=estimate.mean, interval=estimate.interval(level))


def _outcome(difference: Difference) -> Outcome:
    low, high = difference.interval or (-math.inf, math.inf)
    if low == high == 0:
        return Outcome.EQUIVALENT
    return Outcome.BETTER if low > 0 else Outcome.WORSE if high < 0 else Outcome.INCONCLUSIVE
