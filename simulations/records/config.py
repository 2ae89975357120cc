"""A run's frozen config: everything that its events depend on."""

from pydantic import BaseModel, ConfigDict

from policies.algorithms.catalog import PolicySpec
from simulations.records.scenario import Scenario


class RunConfig(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    n_users: int
    n_rounds: int
    tasks_per_round: int
    seed: int
    min_effect: float
    policies: tuple[PolicySpec, ...]  # the first is the baseline
    scenario: Scenario
    engine_version: int

    @property
    def policy_names(self) -> list[str]:
        return [policy.name for policy in self.policies]

    @property
    def persona_names(self) -> list[str]:
        return [persona.name for persona in self.scenario.personas]

    @property
    def n_decisions(self) -> int:
        return self.n_users * self.n_rounds * len(self.policies)
