"""Everything that an experiment's simulated visitors depend on."""

from typing import Literal

from pydantic import Field, ValidationInfo, field_validator

from oo_admin.record import Record
from policies.algorithms.catalog import PolicySpec
from policies.algorithms.feature_list import mismatch
from policies.algorithms.memory import MEMORY_FEATURES
from simulations.engine import ENGINE_VERSION
from simulations.records.scenario import Scenario

METRIC = "reward per visit"


class SimulatedConfig(Record):
    format: Literal[1] = 1
    policies: tuple[PolicySpec, ...] = Field(min_length=2)  # the first is the control
    scenario: Scenario
    visit_tips: int = Field(default=4, ge=1, le=20)  # the most that a visit has
    earlier_tips: int = Field(default=0, ge=0, le=30)  # which the policy learns from before the visit
    counts_last_tip: bool = False  # the reward of the tip that ends a visit, which may be negative
    tasks_per_round: int = Field(default=8, ge=2, le=50)
    engine_version: int = ENGINE_VERSION

    @field_validator("policies")
    @classmethod
    def _distinct_and_local(cls, policies: tuple[PolicySpec, ...]) -> tuple[PolicySpec, ...]:
        names = [policy.name for policy in policies]
        for policy in policies:
            if names.count(policy.name) > 1:
                raise ValueError(f"'{policy.name}' is listed twice")
            if policy.is_reference:
                raise ValueError(f"'{policy.name}' sees the hidden persona, so it cannot be a treatment")
            if policy.is_model or not policy.is_local:
                raise ValueError(f"'{policy.name}' is not a local policy, so it cannot be a treatment")
        return policies

    @field_validator("scenario")
    @classmethod
    def _something_to_earn(cls, scenario: Scenario) -> Scenario:
        if all(band.reward <= 0 for band in scenario.rewards.done):
            raise ValueError("no done task has a positive reward there, so every outcome would be zero")
        return scenario

    @field_validator("scenario")
    @classmethod
    def _without_memory(cls, scenario: Scenario) -> Scenario:
        if scenario.remembers:
            raise ValueError(
                "its users remember, and an experiment meets each visitor once, so it could not see them "
                "tire or leave. Compare the policies in a run"
            )
        return scenario

    @field_validator("scenario")
    @classmethod
    def _has_what_policies_read(cls, scenario: Scenario, info: ValidationInfo) -> Scenario:
        for policy in info.data.get("policies", ()):
            if lack := mismatch(policy.reads, MEMORY_FEATURES | scenario.feature_list, "this scenario"):
                raise ValueError(f"the policy '{policy.name}' needs {lack}")
        return scenario

    @property
    def treatments(self) -> tuple[str, ...]:
        return tuple(policy.name for policy in self.policies)
