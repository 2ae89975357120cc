"""A run as the API's body and a study's file describe it."""

from typing import Annotated

from pydantic import ConfigDict, Field, StringConstraints, field_validator

from oo_admin.errors import InvalidInput
from oo_admin.text import no_nul
from simulations.engine import ENGINE_VERSION
from simulations.records.config import JudgeMode, RunConfig
from simulations.runs.circularity import unseen_seed
from simulations.runs.freezing import PolicyEntry
from simulations.runs.models import Run
from simulations.runs.requests import RunRequest, freeze


class NewRun(RunRequest):
    """The `config` of a result file, and a name. Every field is optional."""

    # JSON has types of its own, so `true` and "5" are not counts.
    model_config = ConfigDict(
        strict=True,
        json_schema_extra={"example": {"n_users": 500, "policies": ["egreedy-v1", "linucb-v1"]}},
    )

    name: Annotated[str, StringConstraints(strip_whitespace=True, max_length=200)] = ""
    policies: tuple[PolicyEntry, ...] = Field(
        default=RunRequest().policies,
        strict=False,
        description="The baseline, then the challengers. Each is a name, or a policy that is not registered.",
    )
    use_llm: bool = Field(default=False, description="Without `judge`, true means `llm`.")
    engine_version: int = Field(
        default=ENGINE_VERSION, ge=1, le=ENGINE_VERSION, description="A run always uses today's engine."
    )

    @field_validator("name")
    @classmethod
    def _no_nul(cls, name: str) -> str:
        return no_nul(name)

    @property
    def judge_mode(self) -> JudgeMode:
        return "llm" if self.use_llm and "judge" not in self.model_fields_set else self.judge

    def frozen(self, judge_command: str | None = None) -> RunConfig:
        """Raises `InvalidInput`."""
        if "use_llm" in self.model_fields_set and self.use_llm != (self.judge_mode in ("llm", "command")):
            raise InvalidInput(
                {"use_llm": f"It contradicts the judge '{self.judge}'. Leave one of them out."}
            )
        given = {
            field: getattr(self, field) for field in self.model_fields_set & set(RunRequest.model_fields)
        }
        return freeze(given | {"judge": self.judge_mode}, judge_command=judge_command)

    def asks_for(self, run: Run) -> bool:
        """What a name stands for, and the engine, may have changed between two sendings of one body."""
        config = run.config
        scenario = config.scenario.name if isinstance(self.scenario, str) else config.scenario
        stored = dict(config) | {"name": run.name, "scenario": scenario}
        stored |= {"judge": config.judge.mode, "wave_rounds": config.judge.wave_rounds}
        asked = {field: getattr(self, field) for field in ("name", *RunRequest.model_fields)}
        asked["judge"] = self.judge_mode
        asked["tasks_per_round"] = config.scenario.n_candidates(self.tasks_per_round)
        # These are what freezing made of a field that was left out.
        if "seed" not in self.model_fields_set:
            asked["seed"] = unseen_seed(config.policies, config.scenario, self.seed)
        if self.wave_rounds is None and config.has_memory:
            asked["wave_rounds"] = config.judge.wave_rounds
        del asked["policies"]
        return all(stored[field] == value for field, value in asked.items()) and self._has_policies_of(config)

    def _has_policies_of(self, config: RunConfig) -> bool:
        entries, declared = self.policies_in(config.scenario), config.scenario.declared
        try:
            return len(entries) == len(config.policies) and all(
                entry == spec.name if isinstance(entry, str) else entry.spec(declared) == spec
                for entry, spec in zip(entries, config.policies, strict=True)
            )
        except InvalidInput:
            return False
