"""Asking something of an imported log."""

from typing import Any

from django import forms

from oo_admin.pages.forms import refusals_on
from oo_admin.typed_text import MAX_NAME
from policies.selectors import available_policies
from simulations.logs.evaluation.records import Target
from simulations.logs.records import Contents
from simulations.logs.requests import FitRequest, LogEvaluationRequest, lacking, why_not_offered


class TargetForm(forms.Form):
    """It offers only the targets that this log can speak for."""

    choice = forms.ChoiceField(label="Target", widget=forms.RadioSelect, initial="uniform")
    actions = forms.IntegerField(label="Actions that the uniform policy picks from", required=False)

    target: Target

    def __init__(self, contents: Contents, *args: Any) -> None:
        super().__init__(*args)
        self._contents = contents
        labels = {"uniform": "The uniform policy: any action, with equal chance"}
        for header in contents.target_columns:
            labels[f"column:{header}"] = f"The probabilities in the column “{header}”"
        for name, spec in available_policies().items():
            if not why_not_offered(spec, contents):
                listed = ", ".join(f"“{each}”" for each in lacking(spec, contents))
                labels[f"policy:{name}"] = (
                    f"{name} (reads {listed}, which this log lacks)" if listed else name
                )
        choice = self.fields["choice"]
        assert isinstance(choice, forms.ChoiceField)
        choice.choices = list(labels.items())
        choice.help_text = contents.why_no_policy or ""
        if contents.mean_candidates:
            del self.fields["actions"]
        else:
            self.fields["actions"].help_text = f"Optional. By default, the {contents.n_actions:,} in the log."

    def clean(self) -> None:
        if self.errors:
            return
        kind, _, name = self.cleaned_data["choice"].partition(":")
        asked = {"actions": self.cleaned_data.get("actions")} if kind == "uniform" else {kind: name}
        with refusals_on(self):
            self.target = LogEvaluationRequest.checked(**asked).target(self._contents)


class FitForm(forms.Form):
    name = forms.CharField(label="Name of the scenario", max_length=MAX_NAME)

    def clean(self) -> None:
        if not self.errors:
            with refusals_on(self):
                self.cleaned_data["name"] = FitRequest.checked(**self.cleaned_data).scenario_name()
