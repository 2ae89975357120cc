"""The case for a promotion, as its page shows it and its record keeps it."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass

from oo_admin.errors import InvalidInput
from policies.models import PolicyVersion
from policies.selectors import active_version
from policies.serving.history import why_no_catch_up
from policies.serving.models import Trial, UserState
from policies.serving.selectors import running_trial, why_requests_would_fail
from simulations.promotion import shortfalls
from simulations.promotion.candidates import Candidate, candidate_in_run, candidate_named, obstacle_to
from simulations.promotion.evidence import Evidence, Finding, RunEvidence
from simulations.promotion.findings import finding_of_trial, findings_on
from simulations.promotion.gaps import Pair
from simulations.runs.models import Run
from simulations.runs.selectors import result_of

# What a promotion rests on.
Basis = Run | Trial | None

# Of each kind of source. Contrary findings are all shown.
MOST_SHOWN = 10


@dataclass(frozen=True)
class PromotionProposal:
    active: PolicyVersion
    candidate: Candidate
    evidence: Evidence
    # The promotion would end it.
    running_trial: Trial | None

    @property
    def digest(self) -> str:
        """Of what a person must have seen before they decide."""
        against = [each.path for each in self.evidence.contrary]
        seen = (self.evidence.shortfalls, against, self.running_trial and self.running_trial.pk)
        return hashlib.sha256(repr(seen).encode()).hexdigest()


def candidate_for(basis: Basis, policy: str, active: PolicyVersion) -> Candidate:
    """Raises `InvalidInput` if no reason could promote it."""
    if isinstance(basis, Run):
        _, candidate = candidate_in_run(basis.config, policy, active)
    elif basis and policy != basis.challenger.name:
        raise InvalidInput({"policy": f"This trial’s challenger is {basis.challenger}."})
    else:
        candidate = candidate_named(policy)
    if obstacle := obstacle_to(candidate, active):
        raise InvalidInput({"policy": obstacle})
    return candidate


def propose(basis: Basis, policy: str) -> PromotionProposal:
    """`policy` is a registered name, or a name in the run. Raises `InvalidInput`, as `candidate_for` does."""
    active = active_version()
    candidate = candidate_for(basis, policy, active)
    run = trial = None
    if isinstance(basis, Run):
        run = _run_evidence(basis, candidate_in_run(basis.config, policy, active)[0].name)
        lacking = [*shortfalls.of_run(run, active.spec)]
    elif basis:
        trial = finding_of_trial(basis)
        lacking = [*shortfalls.of_trial(basis, trial, active.spec)]
    else:
        lacking = [shortfalls.NO_BASIS]
    if failing := why_requests_would_fail(candidate.spec):
        lacking.append(failing)
    others = findings_on(Pair(candidate.spec.fingerprint, active.spec.fingerprint), apart_from=basis)
    shown = tuple(_to_show(others))
    covers_history = (run and _run_covers_history(run, active)) or any(
        each and each.keeps_history and each.interval for each in (trial, *others)
    )
    evidence = Evidence(
        run=run,
        trial=trial,
        others=shown,
        left_out=len(others) - len(shown),
        shortfalls=(*lacking, *shortfalls.of_others(others, candidate.name)),
        warnings=tuple(_warnings(candidate, active, bool(covers_history))),
    )
    return PromotionProposal(active, candidate, evidence, running_trial())


def _run_evidence(run: Run, subject: str) -> RunEvidence:
    result = result_of(run)
    if result is None:
        raise InvalidInput({"run_id": "This run has no result, so it is no evidence yet."})
    return RunEvidence(
        run_id=run.pk,
        run_name=str(run),
        finished_at=run.job.finished_at,
        config=run.config,
        verdict=result.verdict,
        subject=subject,
    )


def _run_covers_history(run: RunEvidence, active: PolicyVersion) -> bool:
    after_active = run.config.policies[0].fingerprint == active.spec.fingerprint
    return bool(run.config.history_rounds and after_active and run.comparison and run.comparison.interval)


def _to_show(findings: list[Finding]) -> Iterator[Finding]:
    room = dict.fromkeys({each.kind for each in findings}, MOST_SHOWN)
    for each in findings:
        if each.contrary or room[each.kind]:
            room[each.kind] -= not each.contrary
            yield each


def _warnings(candidate: Candidate, active: PolicyVersion, covers_history: bool) -> Iterator[str]:
    if not covers_history and UserState.objects.filter(simulated=False).exists():
        yield (
            f"None of the evidence is about existing users, and this console serves some. A policy that wins "
            f"with new users can lose with those whom {active} already knows."
        )
    if candidate.spec.never_explores:
        yield (
            f"{candidate.spec.name} does not explore, so the log that it leaves cannot evaluate any other "
            "policy. One with an ε above 0 leaves a log that can."
        )
    if why := why_no_catch_up(candidate.spec):
        yield why
