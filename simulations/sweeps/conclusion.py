"""A finished sweep in one sentence. Only the confirming run's verdict may call a setting better."""

from dataclasses import dataclass, replace

from oo_admin.figures import number, signed
from simulations.records.result import Comparison, Outcome, Verdict
from simulations.runs.models import Run
from simulations.runs.selectors import result_of
from simulations.stats.verdict import users_lost
from simulations.sweeps.records import SweepConfig, SweepResult


@dataclass(frozen=True)
class SweepConclusion:
    sentence: str
    advice: str
    outcome: Outcome | None = None
    # The confirming run is gone, and can be started anew.
    can_confirm: bool = False
    caveats: tuple[str, ...] = ()


def conclude(config: SweepConfig, result: SweepResult, confirmation: Run | None) -> SweepConclusion:
    if result.best is None:
        return _without_a_best(config, result)
    found = _of_best(config, result.best, confirmation)
    first = result.points[result.best].difference or 0
    if count := sum(each.loses_users and (each.difference or 0) > first for each in result.points):
        others = (
            "One setting earns more, but loses" if count == 1 else f"{count} settings earn more, but lose"
        )
        return replace(found, sentence=f"{found.sentence} {others} users.")
    return found


def _without_a_best(config: SweepConfig, result: SweepResult) -> SweepConclusion:
    if result.nobody_reached:
        return SweepConclusion(
            "No user got a tip: they had all left, or had no task, by the end of the history.",
            "Use a shorter history, or more users.",
        )
    if any(each.loses_users for each in result.points):
        return SweepConclusion(
            f"No setting came first: each valid one keeps fewer users than {config.baseline}.",
            f"Keep {config.baseline}, or try other values.",
            Outcome.LOSES_USERS,
        )
    return SweepConclusion(
        "This sweep is invalid: decisions failed for too many users under every setting.",
        "Fix the failures, then sweep again.",
        Outcome.INVALID,
    )


def _of_best(config: SweepConfig, index: int, confirmation: Run | None) -> SweepConclusion:
    best = config.label(index)
    if config.is_baseline(index):
        return SweepConclusion(
            f"{best} came first, and that is what {config.baseline} already uses.",
            f"There is nothing to confirm. Keep {config.baseline}, or try other values.",
        )
    setting = f"{config.policy} with {best}"
    unconfirmed = f"{setting} came first, but is not confirmed"
    if confirmation is None:
        return SweepConclusion(
            f"{unconfirmed}: its run on fresh users was deleted.",
            "Confirm it again before you act on it.",
            can_confirm=True,
        )
    if confirmed := result_of(confirmation):
        return _from_verdict(setting, confirmed.verdict)
    if confirmation.job.can_retry:
        fate = "failed" if confirmation.job.error else "was cancelled"
        return SweepConclusion(
            f"{unconfirmed}: its run on fresh users {fate}.", "Retry that run to get a verdict."
        )
    return SweepConclusion(
        f"{setting} came first, and is now being tried on fresh users.",
        "Wait for that verdict: whichever setting comes first was probably also lucky.",
    )


def _from_verdict(setting: str, verdict: Verdict) -> SweepConclusion:
    [comparison] = verdict.comparisons
    advice = verdict.advice.replace(comparison.challenger, "this setting")
    sentence = _sentence(setting, verdict.baseline, comparison)
    return SweepConclusion(sentence, advice, verdict.outcome, caveats=verdict.caveats)


def _sentence(setting: str, baseline: str, comparison: Comparison) -> str:
    but = f"{setting} came first, but on fresh users"
    if comparison.outcome is Outcome.INVALID:
        return f"{but} too many decisions failed to tell."
    if not comparison.users:
        return f"{but} there was no tip to pick after the history."
    if comparison.interval is None:
        return f"{setting} came first, but one user cannot confirm it."
    low, high = comparison.interval
    if comparison.loses_users:
        return (
            f"{setting} came first, but is not recommended: on fresh users it {users_lost(comparison)}, "
            f"for {signed(comparison.difference)} reward per tip against {baseline}."
        )
    if comparison.outcome is Outcome.BETTER:
        harmed = " and ".join(f"“{name}”" for name in comparison.harmed_personas)
        return (
            f"{setting} is better than {baseline} by {number(comparison.difference)} reward per tip "
            f"(between {number(low)} and {number(high)}), confirmed on fresh users"
            f"{f', but it harms {harmed}' if harmed else ''}."
        )
    finding = {
        Outcome.WORSE: "is worse than",
        Outcome.EQUIVALENT: "is equivalent to",
        Outcome.INCONCLUSIVE: "cannot be told from",
    }[comparison.outcome]
    return f"{but} it {finding} {baseline} ({signed(low)} to {signed(high)} reward per tip)."
