"""Each way in which evidence fails to show that a candidate is better than the active policy."""

from collections.abc import Iterator

from policies.algorithms.catalog import PolicySpec
from policies.serving.models import Trial
from simulations.promotion.candidates import registered_name
from simulations.promotion.evidence import Finding, RunEvidence
from simulations.records.result import Outcome
from simulations.stats.verdict import users_lost

NO_BASIS = "The promotion rests on no run or trial."


def of_run(run: RunEvidence, active: PolicySpec) -> Iterator[str]:
    baseline, judge = run.config.policies[0], run.config.judge
    if baseline.fingerprint != active.fingerprint:
        if registered_name(baseline.name) == active.name:
            yield f"The baseline, {baseline.name}, did not run with the active policy’s settings."
        else:
            yield f"The run’s baseline is {baseline.name}, not the active policy, {active.name}."
    if not judge.is_rule:
        yield f"The run is {judge.description}, so its verdict is only as good as that judge."
    if run.comparison is None:
        yield f"{run.subject} is the run’s baseline, so it has no verdict of its own."
    elif run.comparison.control_against:
        yield f"{run.subject} is a control in this run, so it has no verdict of its own."
    else:
        yield from _of_verdict(run.subject, run.comparison.standing, run.verdict.caveats)
        if run.comparison.loses_users:
            yield f"The run speaks against {run.subject}: it {users_lost(run.comparison)}."


def of_trial(trial: Trial, finding: Finding, active: PolicySpec) -> Iterator[str]:
    if trial.control.spec.fingerprint != active.fingerprint:
        yield f"The trial was against {trial.control}, not the active policy, {active.name}."
    if trial.practice:
        yield "It is a practice trial, so its users were simulated."
    yield from _of_verdict(trial.challenger.name, finding.outcome, finding.caveats)


def of_others(others: list[Finding], candidate: str) -> Iterator[str]:
    if count := sum(each.contrary for each in others):
        results = "1 other result speaks" if count == 1 else f"{count:,} other results speak"
        yield f"{results} against {candidate}."


def _of_verdict(subject: str, outcome: Outcome, caveats: tuple[str, ...]) -> Iterator[str]:
    if outcome is not Outcome.BETTER:
        yield f"The verdict on {subject} is “{outcome}”, not “better”."
    if caveats:
        yield f"The verdict has {'a caveat' if len(caveats) == 1 else 'caveats'}."
