"""What a run says about promoting one of its policies, and whether that is enough."""

from datetime import datetime
from uuid import UUID

from oo_admin.record import LenientRecord
from policies.algorithms.catalog import PolicySpec
from simulations.records.config import RunConfig
from simulations.records.result import Comparison, Outcome, Verdict


class Evidence(LenientRecord):
    """A promotion's own copy, which outlasts the run."""

    run_id: UUID
    run_name: str
    finished_at: datetime | None
    config: RunConfig
    verdict: Verdict
    # The policy's name in the run, which may have a label.
    subject: str
    # Why the run alone does not justify the promotion. With none, no reason is needed.
    shortfalls: tuple[str, ...]
    # The run's policies whose services were known to mix their users.
    sharing_state: tuple[str, ...] = ()

    @property
    def comparison(self) -> Comparison | None:
        """None if the subject was the baseline."""
        return comparison_of(self.verdict, self.subject)

    @property
    def absent_personas(self) -> list[str]:
        if not self.comparison or not self.comparison.personas:
            return []
        seen = {effect.persona for effect in self.comparison.personas}
        return [name for name in self.config.persona_names if name not in seen]


def registered_name(name_in_run: str) -> str:
    return name_in_run.partition("@")[0]


def comparison_of(verdict: Verdict, challenger: str) -> Comparison | None:
    return next((each for each in verdict.comparisons if each.challenger == challenger), None)


def shortfalls(
    config: RunConfig, verdict: Verdict, subject: str, *, candidate: PolicySpec, active: PolicySpec
) -> tuple[str, ...]:
    """Each way in which the run fails to show that `candidate` is better than `active`."""
    baseline = config.policies[0]
    found = []
    if registered_name(baseline.name) != active.name:
        found.append(f"The run’s baseline is {baseline.name}, not the active policy, {active.name}.")
    elif not baseline.has_settings_of(active):
        found.append(f"The baseline, {baseline.name}, did not run with the active policy’s settings.")
    if not config.policies[config.policy_names.index(subject)].has_settings_of(candidate):
        found.append(
            f"{subject} did not run with the registered settings of {candidate.name}, "
            "which are the ones that become active."
        )
    if not config.judge.is_rule:
        found.append(f"The run is {config.judge.description}, so its verdict is only as good as that judge.")
    if (comparison := comparison_of(verdict, subject)) is None:
        found.append(f"{subject} is the run’s baseline, so it has no verdict of its own.")
    elif comparison.control_against:
        found.append(f"{subject} is a control in this run, so it has no verdict of its own.")
    elif comparison.outcome is not Outcome.BETTER:
        found.append(f"The verdict on {subject} is “{comparison.outcome}”, not “better”.")
    return tuple(found)
