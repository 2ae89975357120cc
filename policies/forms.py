"""The form only parses: `services` decides what is allowed."""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.http import QueryDict

from oo_admin.figures import in_full
from oo_admin.pages.forms import described_choice
from policies.algorithms.algorithm import Learner
from policies.algorithms.catalog import MODEL, MODEL_LABEL, PolicySpec, survey_algorithms
from policies.algorithms.feature_list import DEFAULT_FEATURES, Feature
from policies.algorithms.features import FEATURE_SETS
from policies.algorithms.memory import MEMORY_FEATURES, without_memory
from policies.descriptions import exact, parameter_label
from policies.names import MAX_LENGTH
from policies.playbook_field import PlaybookField, ProseField
from policies.terms_field import OfferedFeature, TermsField, offered

_PARAMETER = "parameters."
# In the place of a feature set.
_OWN_TERMS = "own terms"


class PolicyForm(forms.Form):
    """It has a field for each parameter of the chosen algorithm."""

    name = forms.CharField(
        max_length=MAX_LENGTH,
        help_text="Letters, digits, dots, dashes and underscores. It cannot be changed later.",
    )
    description = forms.CharField(
        max_length=300, required=False, help_text="Optional. One line, shown where people pick policies."
    )
    playbook = PlaybookField(with_features=True)

    def __init__(
        self,
        data: QueryDict | None,
        initial: dict[str, Any],
        feature_lists: Mapping[str, Mapping[str, Feature]],
        parent: PolicySpec | None,
    ) -> None:
        """`feature_lists` has each scenario's features, by its name."""
        super().__init__(data, initial=initial)
        self._parent = parent
        self._feature_lists = {
            name: features
            for name, features in feature_lists.items()
            if without_memory(features).keys() - DEFAULT_FEATURES
        }
        own = f"As in {parent.name}" if parent and parent.features else "None: only the built-in features"
        self.fields["features"] = forms.ChoiceField(
            label="Declarations from",
            initial="",
            choices=[("", own), *((name, f"The scenario {name}") for name in self._feature_lists)],
            required=False,
            widget=forms.Select({"autocomplete": "off"}),
            help_text="The policy keeps its own copy of those that its terms and rules use.",
        )
        algorithms, self.plugin_problems = survey_algorithms()
        if parent and parent.prior and parent.algorithm_class:
            algorithms = {parent.algorithm: parent.algorithm_class, **algorithms}
        self.fields["algorithm"] = forms.ChoiceField(
            choices=[*((name, each.label) for name, each in algorithms.items()), (MODEL, MODEL_LABEL)],
            # A browser that restored the choice would not restore its parameters' fields.
            widget=forms.Select({"autocomplete": "off"}),
        )
        if self["algorithm"].value() == MODEL:
            self.fields["playbook"] = ProseField()
            return
        algorithm = algorithms.get(self["algorithm"].value()) or next(iter(algorithms.values()))
        if issubclass(algorithm, Learner) and not self._trained_parent():
            self.fields["feature_set"] = forms.ChoiceField(
                choices=[
                    *(described_choice(name, each.description) for name, each in FEATURE_SETS.items()),
                    described_choice(_OWN_TERMS, "Those that you list below, which may use any feature."),
                ],
                initial="base",
                widget=forms.RadioSelect,
            )
            self.fields["terms"] = TermsField()
        # The algorithm's own come before those that it inherits.
        for name, field in reversed(algorithm.model_json_schema()["properties"].items()):
            bounds = f"From {in_full(field['minimum'])} to {in_full(field['maximum'])}."
            self.fields[_PARAMETER + name] = forms.FloatField(
                label=parameter_label(name, algorithm.model_fields[name].title),
                initial=exact(field["default"]),
                # An option that is off is not stored, and may be left empty.
                required=algorithm.model_fields[name].exclude_if is None,
                help_text=f"{field.get('description', '')} {bounds}",
            )

    def setting_fields(self) -> list[forms.BoundField]:
        """Those that depend on the algorithm."""
        return [field for field in self if field.name.startswith(("feature_set", "terms", _PARAMETER))]

    def offered_features(self) -> list[OfferedFeature]:
        features = self._features()
        return offered(
            features | {name: each for name, each in MEMORY_FEATURES.items() if name not in features}
        )

    def _features(self) -> dict[str, Feature]:
        """The parent's declared ones, under the chosen scenario's whole list."""
        chosen = without_memory(self._feature_lists.get(self["features"].value(), DEFAULT_FEATURES))
        inherited = self._parent.features if self._parent else {}
        return {**chosen, **{name: feature for name, feature in inherited.items() if name not in chosen}}

    def _trained_parent(self) -> PolicySpec | None:
        """A new version with its algorithm keeps its prior, and the terms that the prior is about."""
        parent = self._parent
        return parent if parent and parent.prior and self["algorithm"].value() == parent.algorithm else None

    def clean_terms(self) -> tuple[str, ...]:
        terms: tuple[str, ...] = self.cleaned_data["terms"]
        feature_set = self.cleaned_data.get("feature_set")
        if feature_set == _OWN_TERMS and not terms:
            raise forms.ValidationError("List at least one term, or choose a feature set.")
        if terms and feature_set in FEATURE_SETS:
            raise forms.ValidationError(f"Choose “{_OWN_TERMS}” above to use these, or empty this list.")
        return terms

    def spec(self) -> PolicySpec:
        """For a valid form."""
        data = self.cleaned_data
        parameters = {
            name.removeprefix(_PARAMETER): value
            for name, value in data.items()
            if name.startswith(_PARAMETER) and value is not None
        }
        others = {name: data[name] for name in data if not name.startswith(_PARAMETER)}
        del others["features"]
        if data["algorithm"] == MODEL:
            return PolicySpec(prose=others.pop("playbook"), **others)
        if others.get("feature_set") == _OWN_TERMS:
            del others["feature_set"]
        features = {name: each for name, each in self._features().items() if name not in DEFAULT_FEATURES}
        if trained := self._trained_parent():
            others |= {name: getattr(trained, name) for name in ("prior", "feature_set", "terms")}
            features |= trained.features
        # Registering keeps the features that it reads, and only those count towards the limit.
        return PolicySpec(parameters=parameters, **others).model_copy(update={"features": features})


def setting_values(spec: PolicySpec) -> dict[str, str]:
    """What fills `PolicyForm` with these settings, as initial values or in a query string.

    Terms and rules could be too long for a URL. A new version starts with its parent's.
    """
    values = {"algorithm": spec.algorithm}
    if spec.feature_set or spec.terms:
        values["feature_set"] = spec.feature_set or _OWN_TERMS
    return values | {_PARAMETER + name: exact(value) for name, value in spec.parameters.items()}
