"""The form only parses: `services` decides what is allowed."""

from typing import Any

from django import forms
from django.http import QueryDict

from oo_admin.figures import in_full
from oo_admin.pages.forms import described_choice
from policies.algorithms.algorithm import Learner
from policies.algorithms.catalog import MODEL, MODEL_LABEL, PolicySpec, survey_algorithms
from policies.algorithms.features import FEATURE_SETS
from policies.descriptions import exact, parameter_label
from policies.names import MAX_LENGTH
from policies.playbook_field import PlaybookField, ProseField

_PARAMETER = "parameters."


class PolicyForm(forms.Form):
    """It has a field for each parameter of the chosen algorithm."""

    name = forms.CharField(
        max_length=MAX_LENGTH,
        help_text="Letters, digits, dots, dashes and underscores. It cannot be changed later.",
    )
    description = forms.CharField(
        max_length=300, required=False, help_text="Optional. One line, shown where people pick policies."
    )
    playbook = PlaybookField()

    def __init__(self, data: QueryDict | None, initial: dict[str, Any]) -> None:
        super().__init__(data, initial=initial)
        algorithms, self.plugin_problems = survey_algorithms()
        self.fields["algorithm"] = forms.ChoiceField(
            choices=[*((name, each.label) for name, each in algorithms.items()), (MODEL, MODEL_LABEL)],
            # A browser that restored the choice would not restore its parameters' fields.
            widget=forms.Select({"autocomplete": "off"}),
        )
        if self["algorithm"].value() == MODEL:
            self.fields["playbook"] = ProseField()
            return
        algorithm = algorithms.get(self["algorithm"].value()) or next(iter(algorithms.values()))
        if issubclass(algorithm, Learner):
            self.fields["feature_set"] = forms.ChoiceField(
                choices=[described_choice(name, each.description) for name, each in FEATURE_SETS.items()],
                initial="base",
                widget=forms.RadioSelect,
            )
        # The algorithm's own come before those that it inherits.
        for name, field in reversed(algorithm.model_json_schema()["properties"].items()):
            bounds = f"From {in_full(field['minimum'])} to {in_full(field['maximum'])}."
            self.fields[_PARAMETER + name] = forms.FloatField(
                label=parameter_label(name, algorithm.model_fields[name].title),
                initial=exact(field["default"]),
                help_text=f"{field.get('description', '')} {bounds}",
            )

    def setting_fields(self) -> list[forms.BoundField]:
        """Those that depend on the algorithm."""
        return [field for field in self if field.name == "feature_set" or field.name.startswith(_PARAMETER)]

    def spec(self) -> PolicySpec:
        """For a valid form."""
        data = self.cleaned_data
        parameters = {
            name.removeprefix(_PARAMETER): data[name] for name in data if name.startswith(_PARAMETER)
        }
        others = {name: data[name] for name in data if not name.startswith(_PARAMETER)}
        if data["algorithm"] == MODEL:
            others["prose"] = others.pop("playbook")
        return PolicySpec(parameters=parameters, **others)


def setting_values(spec: PolicySpec) -> dict[str, str]:
    """What fills `PolicyForm` with these settings, as initial values or in a query string."""
    values = {"algorithm": spec.algorithm} | ({"feature_set": spec.feature_set} if spec.feature_set else {})
    return values | {_PARAMETER + name: exact(value) for name, value in spec.parameters.items()}
