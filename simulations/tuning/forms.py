"""Forms only parse: `requests` and `services` decide what is allowed."""

import secrets

from django import forms
from django.http import QueryDict
from django.utils.html import format_html

from oo_common.errors import InvalidInput
from policies.names import MAX_LENGTH
from policies.selectors import active_version
from simulations.llm.configured import available_models
from simulations.runs.forms import RunForm
from simulations.tuning import requests
from simulations.tuning.by_model.parts import sizes_for_a_model
from simulations.tuning.cycle.config import MAX_EDITS, MAX_SAMPLES, CycleConfig
from simulations.tuning.selectors import tunable_policies

_DEFAULT = {name: field.default for name, field in CycleConfig.model_fields.items()}
_FOR_A_MODEL = sizes_for_a_model()
# Few enough digits to read out.
_NEW_SEEDS = 1_000_000


def _policies() -> list[tuple[str, str]]:
    return [(name, name) for name in tunable_policies()]


def _proposers() -> list[tuple[str, str]]:
    described = {
        "search": "Searches the rollouts for conditions under which some tasks do better. It needs no model.",
        **{
            name: f"{model.label} reads the best and worst attempts at the widest episodes."
            for name, model in available_models().items()
        },
    }
    return [
        (name, format_html('{}<span class="aside">{}</span>', name, text)) for name, text in described.items()
    ]


class TuningForm(forms.Form):
    """Once it is valid, `order` is the cycle to start."""

    order: requests.Order

    policy = forms.ChoiceField(choices=_policies)
    proposer = forms.ChoiceField(
        choices=_proposers,
        initial="search",
        widget=forms.RadioSelect,
        help_text="A model is listed once the operator has set one up. Proposing takes one call. "
        "A model as the policy also takes one for each episode that it plays: some hundreds in all.",
    )
    edit_budget = forms.IntegerField(
        initial=_DEFAULT["edit_budget"], help_text=f"The most edits to propose, 1 to {MAX_EDITS}."
    )
    report_only = forms.BooleanField(required=False, help_text="Show what would pass, and stage nothing.")
    scenario = RunForm.base_fields["scenario"]
    n_users = forms.IntegerField(
        label="Users in each set",
        required=False,
        help_text=f"Left empty, {_DEFAULT['n_training_users']:,}. A model as the policy trains on "
        f"{_FOR_A_MODEL['n_training_users']} and is tested on {_FOR_A_MODEL['n_validation_users']}.",
    )
    n_samples = forms.IntegerField(
        label="Rollouts of each episode",
        required=False,
        help_text=f"2 to {MAX_SAMPLES}. Left empty, {_DEFAULT['n_samples']}, "
        f"or {_FOR_A_MODEL['n_samples']} for a model as the policy.",
    )
    n_rounds = forms.IntegerField(
        label="Rounds", initial=_DEFAULT["n_rounds"], help_text="Tips in an episode."
    )
    tasks_per_round = RunForm.base_fields["tasks_per_round"]
    seed = forms.IntegerField(
        initial=lambda: secrets.randbelow(_NEW_SEEDS),
        help_text="New each time, so that the gate meets new users.",
    )

    @classmethod
    def prefilled(cls, query: QueryDict) -> "TuningForm":
        initial = {"policy": active_version().name, **query.dict()}
        policy = tunable_policies().get(str(initial["policy"]))
        if policy and policy.is_model:
            initial.setdefault("proposer", next(iter(available_models()), "search"))
        return cls(initial=initial)

    def size_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in ("n_users", "n_samples", "n_rounds", "tasks_per_round", "seed")]

    def clean(self) -> None:
        if self.errors:
            return
        fields = dict(self.cleaned_data)
        try:
            self.order = requests.freeze(fields.pop("policy"), fields)
        except InvalidInput as refusal:
            for name, problem in refusal.problems.items():
                self.add_error(name if name in self.fields else None, problem)


def prefill(config: CycleConfig, policy: str) -> dict[str, object]:
    """The query that fills `TuningForm` with the same world, but for the seed: the users must be new."""
    same = config.model_dump(include={"edit_budget", "n_samples", "n_rounds", "tasks_per_round"})
    if not config.policy.is_model:
        same["n_users"] = config.n_training_users
    return {"policy": policy, "scenario": config.scenario.name, **same}


class AdoptForm(forms.Form):
    name = forms.CharField(label="Name of the new version", max_length=MAX_LENGTH, required=False)


class RejectForm(forms.Form):
    reason = forms.CharField(label="Reason for rejecting (optional)", max_length=500, required=False)
