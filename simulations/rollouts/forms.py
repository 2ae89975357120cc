"""The form offers only what the operator has configured: a browser never names a command or an address."""

from typing import Any

from django import forms
from django.utils.http import urlencode

from oo_admin.llm.configuration import available_models
from oo_admin.model_spec import ModelSpec
from oo_admin.pages.forms import refusals_on
from simulations.rollouts.models import Evaluation
from simulations.rollouts.records import MAX_ROUNDS, EpisodeSettings
from simulations.rollouts.requests import episode_settings, usual_n_seeds
from simulations.rollouts.services import MAX_LABEL, model_policies, most_seeds
from simulations.rollouts.standings import FEWEST_SEEDS
from simulations.runs.earlier_scenario import scenario_choice
from simulations.runs.requests import MAX_SEED
from simulations.runs.world_forms import WorldForm

_DEFAULTS = {name: field.default for name, field in EpisodeSettings.model_fields.items()}
_NUMBERS = ("n_rounds", "tasks_per_round", "goal_threshold")


def _models() -> list[tuple[str, str]]:
    return [(name, model.label) for name, model in available_models().items()]


def _policies() -> list[tuple[str, str]]:
    return [("", "None: the plain prompt"), *((name, name) for name in model_policies())]


class EvaluationForm(WorldForm):
    """Once it is valid, `settings`, `seeds` and `model` say what to start."""

    settings: EpisodeSettings
    seeds: range
    model: ModelSpec

    player = forms.ChoiceField(
        label="Model or command", choices=_models, help_text="An operator sets up what is offered here."
    )
    policy = forms.ChoiceField(
        choices=_policies, required=False, help_text="A registered language model adds its playbook."
    )
    label = forms.CharField(
        max_length=MAX_LABEL,
        required=False,
        help_text="Optional. Without one, it is named for its policy or model.",
    )
    first_seed = forms.IntegerField(
        initial=0, min_value=0, max_value=MAX_SEED, help_text="The same seeds give the same users."
    )
    n_rounds = forms.IntegerField(
        label="Rounds", initial=_DEFAULTS["n_rounds"], help_text=f"Tips per episode, 1 to {MAX_ROUNDS}."
    )
    goal_threshold = forms.FloatField(
        label="Goal",
        initial=_DEFAULTS["goal_threshold"],
        help_text="Met when the share of done tips is above this, 0 to 1.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["n_seeds"] = forms.IntegerField(
            label="Number of seeds",
            initial=usual_n_seeds(),
            min_value=1,
            max_value=most_seeds(),
            help_text=f"1 to {most_seeds():,}. A verdict needs {FEWEST_SEEDS} or more.",
        )

    def n_calls(self) -> int | None:
        """Known before the rest of the form is."""
        try:
            n_seeds: int = self.fields["n_seeds"].clean(self["n_seeds"].value())
        except forms.ValidationError:
            return None
        return n_seeds

    def clean(self) -> None:
        if self.errors:
            return
        data = self.cleaned_data
        self.model = available_models()[data["player"]]
        self.seeds = range(data["first_seed"], data["first_seed"] + data["n_seeds"])
        numbers = {name: data[name] for name in _NUMBERS}
        with refusals_on(self):
            self.settings = episode_settings(data["scenario"], data["policy"], **numbers)


def prefill_query(evaluation: Evaluation) -> str:
    """The query string that fills `EvaluationForm` with these settings."""
    return urlencode(
        {
            "player": "command" if evaluation.model.backend == "command" else "llm",
            "policy": evaluation.settings.policy.name if evaluation.settings.policy else "",
            "scenario": scenario_choice(evaluation),
            "first_seed": min(evaluation.seeds),
            "n_seeds": evaluation.n_seeds,
            **evaluation.settings.model_dump(include=set(_NUMBERS)),
        }
    )
