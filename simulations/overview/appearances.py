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
    baseline_is_remote: bool
    # A sweep's setting, or a policy sent to a service: its verdict is not one on the registered policy.
    altered: bool
    # Under `--ml-url`, none of the registered policy's code ran.
    only_a_namesake: bool
    comparison: Comparison | None  # None for the baseline, and until the run has a result

    @property
    def is_baseline(self) -> bool:
        return self.name == self.baseline


def appearances(run: Run, policy: PolicySpec) -> list[Appearance]:
    result = result_of(run)
    comparisons = {each.challenger: each for each in result.verdict.comparisons} if result else {}
    baseline = run.config.policies[0]
    return [
        Appearance(
            name=spec.name,
            baseline=baseline.name,
            baseline_is_remote=not baseline.is_local,
            altered=not spec.has_settings_of(policy),
            only_a_namesake=policy.is_local and not spec.is_local,
            comparison=comparisons.get(spec.name),
        )
        for spec in run.config.policies
        if spec.name.partition("@")[0] == policy.name
    ]
