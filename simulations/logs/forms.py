"""Asking something of an imported log."""

from typing import Any

from django import forms

from oo_admin.errors import InvalidInput
from oo_admin.tables.names import match_key
from policies.algorithms.catalog import PolicySpec
from policies.algorithms.feature_list import ACTION, DEFAULT_FEATURES
from policies.selectors import available_policies
from simulations.logs.evaluation.records import Target
from simulations.logs.records import Contents
from simulations.scenarios.selectors import free_name


class TargetForm(forms.Form):
    """It offers only the targets that this log can speak for."""

    choice = forms.ChoiceField(label="Target", widget=forms.RadioSelect, initial="uniform")
    actions = forms.IntegerField(label="Actions that the uniform policy picks from", required=False)

    target: Target

    def __init__(self, contents: Contents, *args: Any) -> None:
        # It brings pyarrow with it.
        from simulations.logs.evaluation.requirements import why_not_a_target

        super().__init__(*args)
        self._targets = {"uniform": ("The uniform policy: any action, with equal chance", Target())}
        for header in contents.target_columns:
            target = Target(kind="column", column=header)
            self._targets[f"column:{header}"] = (f"The probabilities in the column “{header}”", target)
        for name, spec in {} if contents.why_no_policy else available_policies().items():
            lacking = _lacking(spec, contents)
            # A feature of the team's own may just be named otherwise, which is worth pointing out.
            if not why_not_a_target(spec) and DEFAULT_FEATURES.keys().isdisjoint(lacking):
                listed = ", ".join(f"“{each}”" for each in lacking)
                label = f"{name} (reads {listed}, which this log lacks)" if lacking else name
                self._targets[f"policy:{name}"] = (label, Target(kind="policy", policy=spec))
        choice = self.fields["choice"]
        assert isinstance(choice, forms.ChoiceField)
        choice.choices = [(key, label) for key, (label, _) in self._targets.items()]
        choice.help_text = contents.why_no_policy or ""
        if contents.mean_candidates:
            del self.fields["actions"]
        else:
            self.fields["actions"].help_text = f"Optional. By default, the {contents.n_actions:,} in the log."

    def clean(self) -> None:
        if self.errors:
            return
        _, self.target = self._targets[self.cleaned_data["choice"]]
        if self.target.kind == "uniform":
            try:
                self.target = Target.checked(actions=self.cleaned_data.get("actions"))
            except InvalidInput as refusal:
                self.add_error("actions", list(refusal.problems.values()))


def _lacking(spec: PolicySpec, contents: Contents) -> list[str]:
    """From the log's summary. The evaluation itself refuses, and gives the whole cause."""
    held = {match_key(each.name) for each in contents.features} | {"hour", "weekday", ACTION}
    held |= set(DEFAULT_FEATURES) if contents.has_tip_features else set()
    return [name for name in spec.reads if match_key(name) not in held]


class FitForm(forms.Form):
    name = forms.CharField(label="Name of the scenario", max_length=100)

    def clean_name(self) -> str:
        name = " ".join(self.cleaned_data["name"].split())
        if free_name(name) != name:
            raise forms.ValidationError(f"There is already a scenario named '{name}'.")
        return name
