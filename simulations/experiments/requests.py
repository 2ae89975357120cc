"""What someone asks to have created, by form or JSON. The core's records decide what is allowed."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import Field, model_validator

from oo_admin.errors import InvalidInput, did_you_mean
from oo_admin.record import Record
from oo_admin.tables.names import match_key, quoted
from oo_admin.typed_text import Name, Title
from policies.algorithms.catalog import PolicySpec
from simulations.experiments.core.schedule import Schedule
from simulations.experiments.core.settings import GraduationRule, Settings
from simulations.experiments.models import Calibration, Experiment
from simulations.experiments.records import CalibrationConfig, fewest_visitors
from simulations.experiments.services import MAX_VISITORS, check_size
from simulations.experiments.sources.simulated_config import METRIC, SimulatedConfig
from simulations.records.scenario import Scenario
from simulations.runs.choices import available_policies, available_scenarios, default_baseline, no_such_policy
from simulations.runs.freezing import ACTION_LEARNER, CATALOGUE_POLICIES, action_learner, why_unfit
from simulations.runs.requests import MAX_SEED

MAX_ROUNDS = 100
FLOORS_AND_LIMITS = ("min_control_weight", "min_explore_weight", "max_segment_depth", "min_segment_share")
RULE = tuple(GraduationRule.model_fields)
VISIT = ("visit_tips", "earlier_tips", "counts_last_tip")
SIMULATED_DEFAULTS = {
    "n_visitors": 1000,
    "n_rounds": 5,
    "seed": 42,
    "scenario": "default",
    "counts_last_tip": True,
}
REAL_CONTROL = "control"
# A simulated experiment settles these for its calibration.
SETTLED = ("metric", "binary", "n_treatments")
FINISHED_CALIBRATIONS = Calibration.objects.filter(stored_map__isnull=False).order_by("-job__created_at")


@dataclass(frozen=True)
class Design:
    settings: Settings
    simulation: SimulatedConfig | None
    calibration: Calibration | None


class ExperimentRequest(GraduationRule):
    """What is left out is as on the page that creates an experiment."""

    source: Literal["simulated", "real"] = Field(default="simulated", description="Of the visitors.")
    name: Title = ""
    control: Name | None = Field(
        default=None, description="By default, the active policy, or with real visitors `control`."
    )
    treatments: tuple[Name, ...] = Field(description="The others. With simulated visitors, policies.")
    metric: Name | None = Field(default=None, description="Real only, and required: what outcomes measure.")
    scenario: str | None = Field(default=None, description="Simulated only. By default, `default`.")
    visit_tips: int | None = Field(default=None, description="Simulated only: the most in a visit.")
    earlier_tips: int | None = Field(default=None, description="Simulated only: learned before the visit.")
    counts_last_tip: bool | None = Field(default=None, description="Simulated only. By default, true.")
    n_visitors: int | None = Field(
        default=None, ge=1, le=MAX_VISITORS, description="In a round. If simulated, 1,000 by default."
    )
    n_rounds: int | None = Field(
        default=None, ge=1, le=MAX_ROUNDS, description="Null is open-ended. If simulated, 5 by default."
    )
    growth: float = Field(default=1, description="Each round is this many times as large as the last.")
    sizes: tuple[Annotated[int, Field(ge=1, lt=10**7)], ...] = Field(
        default=(), max_length=MAX_ROUNDS, description="Of each round, in place of the three above."
    )
    calibration: UUID | None = None
    min_control_weight: float | None = None
    min_explore_weight: float | None = None
    max_segment_depth: int | None = None
    min_segment_share: float | None = None
    outcome_cap: float | None = None
    forest: Literal["auto", "small"] = "auto"
    seed: int | None = Field(default=None, le=MAX_SEED, description="By default 42, or if real its own.")

    @model_validator(mode="before")
    @classmethod
    def _with_defaults_of_its_source(cls, values: Any) -> Any:
        is_simulated = isinstance(values, dict) and values.get("source") != "real"
        return SIMULATED_DEFAULTS | values if is_simulated else values

    def design(self) -> Design:
        """Raises `InvalidInput`."""
        real = self.source == "real"
        treatments = (self.control or (REAL_CONTROL if real else default_baseline()), *self.treatments)
        if foreign := self._given(*(("scenario", *VISIT) if real else ("metric",))):
            raise InvalidInput(dict.fromkeys(foreign, f"Does not go with {self.source} visitors."))
        if real and not self.metric:
            raise InvalidInput({"metric": "Say what the outcome measures, such as revenue."})
        metric = self.metric or METRIC
        calibration = finished_calibration(self.calibration) if self.calibration else None
        if coverage := calibration and calibration.map:
            coverage.require(metric, len(treatments))
        schedule = self._schedule()
        check_size(_planned_visitors(schedule), len(treatments))
        settings = Settings.checked(
            treatments=treatments,
            metric=metric,
            schedule=schedule,
            graduation_rule=GraduationRule.checked(**self._given(*RULE)),
            calibration=coverage,
            **self._given(*FLOORS_AND_LIMITS, "outcome_cap", "forest", "seed"),
        )
        if real:
            _check_told_apart(treatments)
        return Design(settings, None if real else self._simulation(settings), calibration)

    def _given(self, *names: str) -> dict[str, Any]:
        return self.model_dump(include=set(names), exclude_none=True)

    def _schedule(self) -> Schedule:
        if self.sizes:
            return Schedule.of(self.sizes)
        if self.n_visitors:
            return Schedule.geometric(self.n_visitors, self.growth, self.n_rounds)
        if self.growth != 1:
            raise InvalidInput({"n_visitors": "Growth needs the size of the first round."})
        return Schedule.checked(n_rounds=self.n_rounds)

    def _simulation(self, settings: Settings) -> SimulatedConfig:
        treatments, scenarios, name = settings.treatments, available_scenarios(), self.scenario or ""
        if (settings.schedule.size(0) or 0) < (least := fewest_visitors(len(treatments))):
            needs = f"With {len(treatments)} treatments, the first round needs at least {least} visitors."
            raise InvalidInput({"sizes" if self.sizes else "n_visitors": needs})
        if not (scenario := scenarios.get(name)):
            hint = did_you_mean(name, scenarios)
            raise InvalidInput({"scenario": f"There is no scenario named {quoted(name)}.{hint}"})
        chosen = [_policy(settings.control, scenario, "control")]
        chosen += [_policy(each, scenario, "treatments") for each in self.treatments]
        if problems := [problem for policy in chosen if (problem := why_unfit(policy, scenario))]:
            if scenario.actions:
                problems.append(f"{' and '.join(CATALOGUE_POLICIES)} run on any catalogue.")
            raise InvalidInput({"scenario": " ".join(problems)})
        simulation = SimulatedConfig.checked(policies=chosen, scenario=scenario, **self._given(*VISIT))
        check_size(_planned_visitors(settings.schedule), len(treatments), simulation)
        return simulation


def can_be_a_treatment(spec: PolicySpec) -> bool:
    return spec.is_local and not spec.is_reference


def _policy(name: str, scenario: Scenario, field: str) -> PolicySpec:
    spec = available_policies().get(name)
    if spec is None and name != ACTION_LEARNER:
        raise InvalidInput({field: no_such_policy(name)})
    if spec and not can_be_a_treatment(spec):
        raise InvalidInput({field: f"'{name}' is remote or sees the hidden persona, so it cannot take part."})
    return spec or action_learner(scenario)


def _planned_visitors(schedule: Schedule) -> int:
    return sum(schedule.size(index) or 0 for index in range(schedule.n_rounds or 1))


def _check_told_apart(treatments: tuple[str, ...]) -> None:
    by_column: dict[str, str] = {}
    for name in treatments:
        if (other := by_column.setdefault(match_key(name), name)) != name:
            raise InvalidInput({"treatments": f"A file could not tell '{other}' from '{name}'."})


def finished_calibration(pk: UUID) -> Calibration:
    """Raises `InvalidInput`."""
    if calibration := FINISHED_CALIBRATIONS.filter(pk=pk).first():
        return calibration
    raise InvalidInput({"calibration": f"There is no finished calibration {pk}."})


class CalibrationRequest(Record):
    """What is left out is as near to the `experiment` as it can be, or else as on the page."""

    name: Title = ""
    experiment: UUID | None = Field(
        default=None, description="To take after. A simulated one lends its policies and its scenario."
    )
    metric: Name | None = None
    binary: bool | None = Field(default=None, description="The outcome is only ever 0 or 1.")
    n_treatments: int | None = Field(default=None, description="Counting the control.")
    n_rounds: int | None = None
    n_visitors: int | None = Field(default=None, description="In each round.")
    forest: Literal["auto", "small"] | None = None
    n_experiments: int | None = None
    seed: int | None = None

    def config(self) -> CalibrationConfig:
        """Raises `InvalidInput`."""
        if self.experiment is None:
            return self.config_from(CalibrationConfig())
        if experiment := Experiment.objects.filter(pk=self.experiment).first():
            return self.config_from(CalibrationConfig.like(experiment.settings, experiment.simulation))
        raise InvalidInput({"experiment": f"There is no experiment {self.experiment}."})

    def config_from(self, like: CalibrationConfig) -> CalibrationConfig:
        chosen = self.model_dump(exclude={"name", "experiment"}, exclude_none=True)
        if like.simulation and (settled := [name for name in SETTLED if name in chosen]):
            raise InvalidInput(dict.fromkeys(settled, "The simulated experiment settles this."))
        return CalibrationConfig.checked(**dict(like) | chosen)
