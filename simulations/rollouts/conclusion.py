"""What an evaluation's page says first."""

from dataclasses import dataclass

from simulations.records.result import Outcome
from simulations.rollouts.standings import FEWEST_SEEDS, Standings
from simulations.stats.verdict import listed

_CLAUSES = {
    Outcome.BETTER: "earns more than",
    Outcome.WORSE: "earns less than",
    Outcome.EQUIVALENT: "earns the same on every seed as",
    Outcome.INCONCLUSIVE: "cannot be told apart from",
}


@dataclass(frozen=True)
class EvaluationConclusion:
    tone: str
    sentence: str
    advice: str = ""


def conclude(name: str, standings: Standings, n_unanswered: int = 0) -> EvaluationConclusion:
    n_seeds = standings.summary.episode_count
    if n_unanswered and n_unanswered + standings.n_complete == n_seeds:
        extent = (
            "never answered"
            if n_unanswered == n_seeds
            else f"gave no answer for {n_unanswered:,} of {n_seeds:,} seeds"
        )
        return EvaluationConclusion(
            "unsure",
            f"{name} {extent}, so it cannot be compared with the built-in policies.",
            "The causes are under Calls to the model. Retry once they are gone.",
        )
    if not standings.all_complete:
        faults = (("failed", standings.n_failed), ("skipped rounds", standings.n_incomplete))
        counts = listed([f"{count:,} {fault}" for fault, count in faults if count])
        return EvaluationConclusion(
            "bad",
            f"{name} completed {standings.n_complete:,} of {n_seeds:,} episode{'s' * (n_seeds > 1)} "
            f"({counts}), so it ranks below every built-in policy.",
            "The episodes that went wrong come first in the list below.",
        )
    if n_seeds < FEWEST_SEEDS:
        return EvaluationConclusion(
            "unsure",
            f"{name} completed every episode, but {n_seeds} seed{' is' if n_seeds == 1 else 's are'} "
            "too few to compare it with the built-in policies.",
            f"Evaluate it again on {FEWEST_SEEDS} seeds or more.",
        )
    groups = {
        outcome: names
        for outcome in _CLAUSES
        if (names := [rival.name for rival in standings.rivals if rival.outcome is outcome])
    }
    clauses = "; it ".join(f"{_CLAUSES[outcome]} {listed(names)}" for outcome, names in groups.items())
    return EvaluationConclusion(
        "good" if set(groups) == {Outcome.BETTER} else "unsure" if Outcome.INCONCLUSIVE in groups else "info",
        f"Over {n_seeds:,} seeds, {name} {clauses}.",
        "More seeds would narrow the intervals." if Outcome.INCONCLUSIVE in groups else "",
    )
