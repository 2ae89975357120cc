"""The API's counterparts of `world_forms`, with their defaults. `requests` has the limits."""

from collections.abc import Collection
from typing import Any

from pydantic import Field

from oo_admin.api.bodies import StrictBody
from simulations.runs.freezing import RunRequest, ScenarioEntry
from simulations.runs.presets import STANDARD

_DEFAULTS = RunRequest()


class WorldBody(StrictBody):
    scenario: ScenarioEntry = Field(default=_DEFAULTS.scenario, description="A name, or a whole scenario.")
    tasks_per_round: int = _DEFAULTS.tasks_per_round

    def given(self, without: Collection[str]) -> dict[str, Any]:
        """The fields that are not null."""
        return {name: value for name, value in self if value is not None and name not in without}


class RunSettingsBody(WorldBody):
    n_users: int = STANDARD.n_users
    n_rounds: int = STANDARD.n_rounds
    history_rounds: int = _DEFAULTS.history_rounds
    min_effect: float = _DEFAULTS.min_effect
