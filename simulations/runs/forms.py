"""Forms only parse: `requests` decides what is allowed."""

from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.http import urlencode

from oo_admin.llm.configuration import available_models
from oo_admin.pages.forms import described_choice, refusals_on
from policies.algorithms.catalog import is_built_in
from policies.selectors import active_version
from simulations.records.config import RunConfig
from simulations.records.scenario import Scenario
from simulations.runs import requests
from simulations.runs.choices import (
    available_policies,
    available_scenarios,
    default_baseline,
    policy_named,
    registered_names,
    scenario_for,
)
from simulations.runs.circularity import unseen_seed
from simulations.runs.freezing import (
    ACTION_LEARNER,
    ACTION_LEARNER_DESCRIPTION,
    CATALOGUE_POLICIES,
    action_learner,
    why_unfit,
)
from simulations.runs.judges.selection import can_repeat
from simulations.runs.models import Run
from simulations.runs.notes import MAX_NOTES
from simulations.runs.world_forms import RunSettingsForm, run_settings_of

_DEFAULTS = requests.RunRequest()


def _baselines() -> list[tuple[str, str]]:
    return [(name, name) for name in (*available_policies(), *_of_catalogues())]


def _of_catalogues() -> list[str]:
    """The policy that a catalogue brings, unless one of the team's has its name."""
    is_offered = any(scenario.actions for scenario in available_scenarios().values())
    return [ACTION_LEARNER] if is_offered and not policy_named(ACTION_LEARNER) else []


def _challengers() -> list[tuple[str, str]]:
    brought = [described_choice(name, ACTION_LEARNER_DESCRIPTION) for name in _of_catalogues()]
    return challenger_choices() + brought


def challenger_choices() -> list[tuple[str, str]]:
    """The team's newest come first, then the built-in ones."""
    policies = available_policies()
    own = [spec for spec in reversed(list(policies.values())) if not is_built_in(spec)]
    listed = [*own, *filter(is_built_in, policies.values())]
    return [described_choice(spec.name, spec.description) for spec in listed]


def _first_policies(scenario: Scenario) -> dict[str, Any]:
    """The active policy is the baseline wherever it can run."""
    active = active_version().spec
    usual, challenger = CATALOGUE_POLICIES if scenario.actions else ("egreedy-v1", "linucb-v1")
    baseline = usual if why_unfit(active, scenario) else active.name
    return {"baseline": baseline, "challengers": [usual if baseline == challenger else challenger]}


def _judges() -> list[tuple[str, str]]:
    models = available_models()
    return [
        described_choice(
            "rule", "The personas’ coefficients. Fast and free, but it cannot read a task’s title."
        ),
        *(
            described_choice(mode, f"Each persona is played by {model.label}.")
            for mode, model in models.items()
        ),
        described_choice("file", "The run waits while you download requests and upload responses."),
    ]


class RunForm(RunSettingsForm):
    """Once it is valid, `config` is the run to start."""

    config: RunConfig

    baseline = forms.ChoiceField(
        choices=_baselines,
        help_text="Every challenger is compared with it. It starts as the active policy, where that can run.",
    )
    challengers = forms.MultipleChoiceField(
        choices=_challengers,
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text=f"Up to {requests.MAX_POLICIES - 1}. Tick the baseline too, and a copy of it takes part "
        "with its own exploration: a way to see what chance alone does.",
    )
    judge = forms.ChoiceField(
        choices=_judges,
        initial=_DEFAULTS.judge,
        required=False,
        widget=forms.RadioSelect,
        help_text="Who says how users react. A model is listed once the operator has set one up.",
    )
    wave_rounds = forms.IntegerField(
        label="Rounds per wave",
        widget=forms.NumberInput({"placeholder": "All"}),
        required=False,
        help_text="Only for judging by file. Policies learn between waves; without any, none learns.",
    )
    name = forms.CharField(
        max_length=200, required=False, help_text="Optional. Without one, the run is named for its policies."
    )

    @classmethod
    def prefilled(cls, query: QueryDict) -> "RunForm":
        initial: dict[str, Any] = {name: query[name] for name in cls.base_fields if name in query}
        if "challengers" in query:
            initial["challengers"] = query.getlist("challengers")
        named = [*query.getlist("baseline"), *query.getlist("challengers")] or [default_baseline()]
        scenario = available_scenarios().get(query.get("scenario", "")) or scenario_for(named)
        initial = {"scenario": scenario.name} | _first_policies(scenario) | initial
        ticked = filter(None, map(policy_named, [initial["baseline"], *initial["challengers"]]))
        return cls(initial={"seed": unseen_seed(ticked, scenario, _DEFAULTS.seed)} | initial)

    def clean(self) -> None:
        data = self.cleaned_data
        fields = self.run_settings()
        fields |= {name: data[name] for name in ("judge", "wave_rounds") if data.get(name) not in (None, "")}
        if baseline := data.get("baseline"):
            challengers = [
                f"{name}@copy" if name == baseline else name for name in data.get("challengers", ())
            ]
            fields["policies"] = [baseline, *challengers]
        with refusals_on(self, policies="challengers"):
            self.config = requests.freeze(fields)


def prefill(run: Run) -> tuple[str, list[str]]:
    """The query string that fills `RunForm`, and the policies that it lacks, such as a sweep's setting."""
    config = run.config
    matches = registered_names(config.policies)
    if config.scenario.actions and _of_catalogues():
        brought = action_learner(config.scenario)
        matches |= {each.name: ACTION_LEARNER for each in config.policies if each.has_settings_of(brought)}
    baseline, *challengers = matches.values()
    settings = {
        "baseline": baseline or default_baseline(),
        "challengers": [name for name in challengers if name] or "",
    }
    if not config.judge.is_rule and can_repeat(config.judge):
        settings |= {"judge": config.judge.mode, "wave_rounds": str(config.judge.wave_rounds or "")}
    query = urlencode(settings | run_settings_of(run, config), doseq=True)
    return query, [name for name, match in matches.items() if match is None]


class RepeatForm(forms.Form):
    """Once it is valid, `config` is the run to start."""

    config: RunConfig

    new_seed = forms.BooleanField(required=False)
    n_users = forms.IntegerField(label="Users", required=False)

    def __init__(self, data: QueryDict, earlier: RunConfig) -> None:
        super().__init__(data)
        self.earlier = earlier

    def clean(self) -> None:
        data = self.cleaned_data
        with refusals_on(self):
            self.config = requests.again(self.earlier, data["new_seed"], data.get("n_users"))


class NotesForm(forms.Form):
    notes = forms.CharField(
        max_length=MAX_NOTES,
        required=False,
        widget=forms.Textarea(attrs={"rows": 8}),
        help_text="Plain text. Shown under the verdict, and in the report.",
    )
    tags = forms.CharField(
        required=False, help_text="Words with commas between, such as: q3-launch, shipped."
    )
