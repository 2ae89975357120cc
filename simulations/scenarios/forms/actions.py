from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import quote

from django import forms

from oo_admin.pages.edits import Values
from policies.algorithms.feature_list import Feature
from simulations.records.catalogue import ACTION
from simulations.records.scenario import Scenario
from simulations.scenarios.forms.part import NumberField, PartForm
from simulations.scenarios.preview import ResponseTable, responses
from simulations.scenarios.preview_cases import usual_value, value_text
from simulations.scenarios.references import rename_in_personas


class ActionForm(PartForm):
    page = "scenarios/edit_action.html"

    def __init__(self, scenario: Scenario, data: Mapping[str, Any] | None, name: str) -> None:
        """A `name` that the catalogue lacks makes a new action."""
        super().__init__(scenario, data)
        self.original, names = scenario, [action.name for action in scenario.actions]
        self.stored_name, self.title = (name, name) if name in names else ("", "New action")
        self.index = names.index(name) if self.stored_name else len(names)
        attributes = {key: feature for key, feature in scenario.features.items() if feature.of_task}
        if not self.stored_name:
            values = {key: usual_value(feature) for key, feature in attributes.items()}
            self.draft["actions"].append({"name": "", "features": values})
        self.edit(("actions", self.index, "name"), forms.CharField(), "name")
        for key, feature in attributes.items():
            self.edit(("actions", self.index, "features", key), _field(key, feature), f"of-{quote(key)}")

    def stored_values(self, posted: Iterable[str]) -> Values:
        return super().stored_values(posted) if self.stored_name else {}

    def finish_draft(self) -> None:
        name = self.cleaned_data.get("name", self.stored_name)
        if name != self.stored_name and any(action.name == name for action in self.original.actions):
            self.add_error("name", f"There is already an action named '{name}'.")
            self.draft = self.original.model_dump(mode="json")
        elif self.stored_name:
            rename_in_personas(self.draft, self.original, ACTION, ACTION, {self.stored_name: name})

    @property
    def preview(self) -> ResponseTable | None:
        """A row for each persona."""
        if not (scenario := self.scenario) or self.index == len(scenario.actions):
            return None
        action = scenario.actions[self.index].name
        tables = {
            each.name: responses(scenario, index, "reward") for index, each in enumerate(scenario.personas)
        }
        return ResponseTable("Expected reward", {name: table.rows[action] for name, table in tables.items()})


def _field(name: str, feature: Feature) -> forms.Field:
    if feature.kind == "flag":
        return forms.BooleanField(label=name, help_text=feature.description, required=False)
    if feature.kind == "category":
        choices = [(level, level) for level in feature.level_names]
        return forms.ChoiceField(label=name, help_text=feature.description, choices=choices)
    span = " to ".join(map(value_text, feature.span))
    return NumberField(label=name, help_text=f"{feature.description} From {span}.".strip())
