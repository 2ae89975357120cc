"""The form that starts a training."""

from typing import Any

from django import forms
from django.http import QueryDict

from oo_admin.jobs.models import Status
from policies.algorithms.trained import Trained
from policies.names import MAX_LENGTH
from policies.selectors import free_name, version_named
from policies.terms_field import TermsField
from simulations.logs.models import StoredLog
from simulations.runs.models import Run
from simulations.training.fitting.checks import FEWEST_USERS
from simulations.training.requests import TrainingRequest
from simulations.training.sources.served import rewarded_decisions

_MOST_RUNS_OFFERED = 50


def _sources(asked: str) -> list[tuple[str, list[tuple[str, str]]]]:
    """Each value is `served`, `log:ID` or `run:ID`. An older run is offered only if it is `asked` for."""
    served = [("served", "The decisions served here")] if rewarded_decisions(None).exists() else []
    logs = StoredLog.objects.filter(n_users__isnull=False).order_by("-job__created_at")
    runs = Run.objects.filter(job__status=Status.DONE, events_pruned_at=None).order_by("-job__created_at")
    large = runs.filter(n_users__gte=FEWEST_USERS).values_list("pk", flat=True)
    offered = [pk for place, pk in enumerate(large) if place < _MOST_RUNS_OFFERED or asked == f"run:{pk}"]
    real = [
        (f"log:{pk}", f"Log: {name} ({n_users:,} users)")
        for pk, name, n_users in logs.values_list("pk", "name", "n_users")
    ]
    simulated = [
        (f"run:{run.pk}", f"{run} ({run.scenario_name}, {run.n_users:,} users × {run.n_rounds:,} rounds)")
        for run in runs.filter(pk__in=offered)
    ]
    return [group for group in (("Real users", served + real), ("Simulated users", simulated)) if group[1]]


class TrainingForm(forms.Form):
    name = forms.CharField(max_length=MAX_LENGTH, help_text="The policy is registered under it.")
    source = forms.ChoiceField(
        label="Data",
        help_text=f"It needs at least {FEWEST_USERS} users. Of a run, the baseline’s events are read.",
        error_messages={"invalid_choice": "That data is no longer there. Choose again."},
    )
    days = forms.IntegerField(
        required=False,
        widget=forms.NumberInput({"placeholder": "All"}),
        help_text="Only for served decisions: how far back to read.",
    )
    terms = TermsField()
    parent = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(self, data: QueryDict | None = None, initial: dict[str, Any] | None = None) -> None:
        super().__init__(data, initial=initial)
        self.sources = _sources(self["source"].value() or "")
        self.fields["source"].choices = self.sources  # type: ignore[attr-defined]
        self.fields["terms"].label = "Terms"
        self.fields["terms"].help_text = (
            "One a line, such as bias, priority or evening*overdue. Leave it empty for every feature, and "
            "each feature of the moment times each of the task. With served decisions, terms may also use "
            "times_shown and fatigue."
        )
        for name, field in Trained.model_fields.items():
            self.fields[name] = forms.FloatField(
                label=field.title, initial=field.default, required=False, help_text=field.description or ""
            )

    @classmethod
    def prefilled(cls, query: QueryDict) -> "TrainingForm":
        initial: dict[str, Any] = {"name": free_name("trained-v0"), "source": query.get("source")}
        if (parent := version_named(query.get("parent", ""))) and parent.spec.prior:
            initial |= {"name": free_name(parent.name), "parent": parent.name, **parent.spec.parameters}
            initial["terms"] = parent.spec.feature_names
        return cls(initial=initial)

    def parameter_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in Trained.model_fields]

    def request(self) -> TrainingRequest:
        """Raises `InvalidInput`."""
        data = self.cleaned_data
        kind, _, pk = data["source"].partition(":")
        return TrainingRequest.checked(
            name=data["name"],
            terms=data["terms"],
            parent=data["parent"] or None,
            parameters={name: data[name] for name in Trained.model_fields if data[name] is not None},
            **({kind: pk} if pk else {"served": True, "days": data["days"]}),
        )
