"""The part that a policy played in a run."""

from dataclasses import dataclass

from policies.algorithms.catalog import PolicySpec
from simulations.records.result import Comparison
from simulations.runs.models import Run
from simulations.runs.selectors import result_of


@dataclass(frozen=True)
class Appearance:
    name: str  # the policy's, or NAME@LABEL
    baseline: str
    # A sweep's setting, or a policy sent to a service: its verdict is not one on the registered policy.
    altered: bool
    comparison: Comparison | None  # None for the baseline, and until the run has a result

    @property
    def is_baseline(self) -> bool:
        return self.name == self.baseline


def appearances(run: Run, policy: PolicySpec) -> list[Appearance]:
    result = result_of(run)
    comparisons = {each.challenger: each for each in result.verdict.comparisons} if result else {}
    baseline = run.config.policy_names[0]
    return [
        Appearance(spec.name, baseline, not spec.has_settings_of(policy), comparisons.get(spec.name))
        for spec in run.config.policies
        if spec.name.partition("@")[0] == policy.name
    ]
