"""What a set of episodes adds up to."""

from collections.abc import Sequence
from statistics import correlation, fmean

from oo_admin.record import Record
from simulations.rollouts.records import Episode


class Summary(Record):
    """Rates are shares of all episodes. Means and correlations leave out those that failed."""

    episode_count: int
    complete_rate: float
    goal_rate: float
    failed_rate: float
    mean_total_reward: float | None
    mean_final_score: float | None
    # Pearson's, on earned reward: the charges for no-ops say nothing about the reward table.
    reward_final_score_correlation: float | None
    reward_goal_correlation: float | None


def summarise(episodes: Sequence[Episode]) -> Summary:
    """There must be at least one episode."""
    totals = [each.total_reward for each in episodes if each.total_reward is not None]
    earned = [each.earned_reward for each in episodes if each.earned_reward is not None]
    scores = [each.final_score for each in episodes if each.final_score is not None]
    goals = [float(each.goal_met) for each in episodes if not each.failed]
    return Summary(
        episode_count=len(episodes),
        complete_rate=fmean(each.complete for each in episodes),
        goal_rate=fmean(each.goal_met for each in episodes),
        failed_rate=fmean(each.failed for each in episodes),
        mean_total_reward=fmean(totals) if totals else None,
        mean_final_score=fmean(scores) if scores else None,
        reward_final_score_correlation=_pearson(earned, scores),
        reward_goal_correlation=_pearson(earned, goals),
    )


def _pearson(xs: Sequence[float], ys: Sequence[float]) -> float | None:
    """None unless both vary. Rounding in a mean would otherwise give constants a correlation."""
    if len(set(xs)) < 2 or len(set(ys)) < 2:
        return None
    return max(-1.0, min(1.0, correlation(xs, ys)))
