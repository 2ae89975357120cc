"""The query strings of the pages that dig into a run."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.http import QueryDict

from oo_admin.pages.forms import refusals_on
from policies.algorithms.feature_list import Feature
from simulations.records.config import RunConfig
from simulations.runs.explorer.feature_filters import PREFIX
from simulations.runs.explorer.search import ACTIONS, EventFilter


def _choice(label: str, names: Iterable[str], blank: str | None = "Any") -> forms.ChoiceField:
    choices = ([("", blank)] if blank else []) + [(name, name) for name in names]
    unknown = {"invalid_choice": "This run has none by that name."}
    return forms.ChoiceField(label=label, choices=choices, required=False, error_messages=unknown)


def _typed(label: str, hint: str) -> forms.CharField:
    return forms.CharField(label=label, required=False, widget=forms.TextInput({"placeholder": hint}))


def _feature_field(name: str, feature: Feature) -> forms.Field:
    if feature.kind == "number":
        return _typed(name, f"{feature.low:g}..{feature.high:g}")
    return _choice(name, feature.level_names or ("yes", "no"))


class EventsForm(forms.Form):
    """Once it is valid, `wanted` is its filter."""

    def __init__(self, config: RunConfig, query: QueryDict) -> None:
        super().__init__(query)
        self._config = config

        self.fields = {
            "policy": _choice("Policy", config.policy_names),
            "persona": _choice("Persona", config.persona_names),
            "user": _typed("User", f"u0 to u{config.n_users - 1}"),
            "round": _typed("Round", f"0 to {config.n_rounds - 1}"),
            "action": _choice("Action", ACTIONS),
            **{
                PREFIX + name: _feature_field(name, each)
                for name, each in config.scenario.feature_list.items()
            },
        }

    def main_fields(self) -> list[forms.BoundField]:
        return [field for field in self if not field.name.startswith(PREFIX)]

    def feature_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name.startswith(PREFIX)]

    def filters_on_features(self) -> bool:
        return any(field.data for field in self.feature_fields())

    def clean(self) -> dict[str, Any]:
        with refusals_on(self):
            self.wanted = EventFilter.parse(self._config, self.cleaned_data)
        return self.cleaned_data


class ChallengerForm(forms.Form):
    """Without `policy`, the challenger is the one that the verdict leads with."""

    def __init__(self, config: RunConfig, query: QueryDict, subject: str | None) -> None:
        self._config = config
        challengers = config.policy_names[1:]
        default = subject if subject in challengers else next(iter(challengers), "")
        super().__init__({**query.dict(), "policy": query.get("policy") or default})
        if challengers:
            self.fields["policy"] = _choice("Challenger", challengers, blank=None)

    @property
    def challenger(self) -> int:
        """Its place in the run; 0 in a run of one policy."""
        names = self._config.policy_names
        return names.index(self.cleaned_data.get("policy", names[0]))


class UsersForm(ChallengerForm):
    def __init__(self, config: RunConfig, query: QueryDict, subject: str | None) -> None:
        super().__init__(config, query, subject)
        self.fields["persona"] = _choice("Persona", config.persona_names)

    @property
    def persona(self) -> int | None:
        name = self.cleaned_data["persona"]
        return self._config.persona_names.index(name) if name else None


class StoryForm(ChallengerForm):
    def __init__(self, config: RunConfig, query: QueryDict, subject: str | None) -> None:
        super().__init__(config, query, subject)
        if self.fields:
            self.fields["lost"] = forms.BooleanField(label="Only rounds where it earned less", required=False)
