"""What a new run may be made of."""

from collections.abc import Mapping

from policies.algorithms.catalog import BUILT_IN, PolicySpec
from simulations.records.scenario import Scenario
from simulations.scenarios.shipped import shipped_scenarios


def available_policies() -> Mapping[str, PolicySpec]:
    return BUILT_IN


def available_scenarios() -> Mapping[str, Scenario]:
    return shipped_scenarios()
