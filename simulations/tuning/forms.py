"""Forms only parse: `requests` and `services` decide what is allowed."""

from django import forms
from django.http import QueryDict

from oo_admin.llm.configuration import available_models
from oo_admin.pages.forms import described_choice, labelled_problems, refusals_on
from policies.names import MAX_LENGTH
from policies.selectors import active_version
from simulations.runs.choices import scenario_for
from simulations.runs.earlier_scenario import scenario_choice
from simulations.runs.presets import STANDARD
from simulations.runs.requests import RunRequest
from simulations.runs.world_forms import WorldForm
from simulations.tuning import requests
from simulations.tuning.by_model.parts import most_calls, sizes_for_a_model
from simulations.tuning.cycle.config import MAX_EDITS, MAX_SAMPLES, CycleConfig
from simulations.tuning.models import Standing, Tuning
from simulations.tuning.selectors import tunable_policies
from simulations.tuning.wording import usual_sizes

_DEFAULT = {name: field.default for name, field in CycleConfig.model_fields.items()}
_FOR_A_MODEL = sizes_for_a_model()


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
    return [described_choice(name, text) for name, text in described.items()]


class TuningForm(WorldForm):
    """Once it is valid, `order` is the cycle to start."""

    order: requests.Order

    policy = forms.ChoiceField(choices=_policies)
    proposer = forms.ChoiceField(
        choices=_proposers,
        initial="search",
        widget=forms.RadioSelect,
        help_text="A model is listed once the operator has set one up.",
    )
    edit_budget = forms.IntegerField(
        initial=_DEFAULT["edit_budget"], help_text=f"The most edits to propose, 1 to {MAX_EDITS}."
    )
    report_only = forms.BooleanField(required=False, help_text="Show what would pass, and stage nothing.")
    n_users = forms.IntegerField(
        label="Users in each set",
        required=False,
        help_text=f"Left empty, {usual_sizes()}. A model as the policy trains on "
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
    seed = forms.IntegerField(
        initial=requests.new_seed,
        help_text="New each time, so that the gate meets new users.",
    )

    @classmethod
    def prefilled(cls, query: QueryDict) -> "TuningForm":
        initial = {"policy": active_version().name, **query.dict()}
        initial.setdefault("scenario", scenario_for([str(initial["policy"])]).name)
        policy = tunable_policies().get(str(initial["policy"]))
        if policy and policy.is_model:
            initial.setdefault("proposer", next(iter(available_models()), "search"))
        return cls(initial=initial)

    def size_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in ("n_users", "n_samples", "n_rounds", "tasks_per_round", "seed")]

    def cost(self) -> str:
        """The calls to a model that the form would take as it stands, or why it would be refused."""
        if self["proposer"].value() == "search":
            return "The search makes no calls to a model."
        form = TuningForm({field.name: field.value() for field in self})
        if not form.is_valid():
            return labelled_problems(form)[0]
        calls = most_calls(form.order.config)
        number = "one call" if calls == 1 else f"at most {calls:,} calls"
        return f"It makes {number} to the model, retries aside."

    def clean(self) -> None:
        if self.errors:
            return
        fields = dict(self.cleaned_data)
        with refusals_on(self):
            self.order = requests.freeze(fields.pop("policy"), fields)


def prefill(tuning: Tuning, policy: str) -> dict[str, object]:
    """The query that fills `TuningForm` alike. The seed is new, unless this one's users decided nothing."""
    config = tuning.config
    same = config.model_dump(include={"edit_budget", "n_samples", "n_rounds", "tasks_per_round"})
    if config.n_training_users == config.n_validation_users:
        same["n_users"] = config.n_training_users
    if tuning.model:
        same["proposer"] = "command" if tuning.model.backend == "command" else "llm"
    if tuning.standing == Standing.INVALID:
        same["seed"] = config.seed
    return {"policy": policy, "scenario": scenario_choice(tuning), **same}


def run_against_parent(tuning: Tuning, adopted: str) -> dict[str, object]:
    """What `RunForm` takes to compare the adopted version with the tuned one, in the cycle's world."""
    return {
        "baseline": tuning.version.name,
        "challengers": adopted,
        "scenario": scenario_choice(tuning),
        "n_users": STANDARD.n_users,
        "seed": (tuning.config.seed + 1) % requests.NEW_SEEDS,
        "min_effect": RunRequest().min_effect,
        **tuning.config.model_dump(include={"n_rounds", "tasks_per_round"}),
    }


class AdoptForm(forms.Form):
    name = forms.CharField(label="Name of the new version", max_length=MAX_LENGTH, required=False)


class RejectForm(forms.Form):
    reason = forms.CharField(
        label="Reason for rejecting (optional)", max_length=requests.MAX_REASON, required=False
    )
