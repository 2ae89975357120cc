"""A declared feature, and a persona's own distribution of one."""

from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import quote, unquote

from django import forms

from oo_admin.errors import InvalidInput
from oo_admin.pages.edits import Values
from oo_admin.pages.forms import described_choice
from policies.algorithms.feature_list import MAX_LEVELS, Value
from simulations.records.scenario import Scenario
from simulations.scenarios.changes import listed
from simulations.scenarios.distributions import FeatureSummary, feature_summary
from simulations.scenarios.forms.part import NumberField, PartForm
from simulations.scenarios.preview import EffectTable, responses
from simulations.scenarios.preview_cases import value_text
from simulations.scenarios.references import rename_in_personas, uses

_OWNERS = {
    "context": described_choice("The moment", "Drawn anew in each round."),
    "user": described_choice("The user", "Drawn once for each user. Personas can differ in it."),
    "task": described_choice("The task", "Each task or action has its own."),
}
_KINDS = {"flag": "Yes or no", "number": "A number", "category": "A category"}
_FIELDS_OF_KIND = {"flag": ("share",), "number": ("low", "high"), "category": ("level-", "weight-")}
_SPARE_ROWS = 4
_ANSWERS = {"yes": True, "true": True, "no": False, "false": False}


class FeatureForm(PartForm):
    """The button `add` gives more rows for levels, and saves nothing."""

    page = "scenarios/edit_feature.html"
    keyed_prefixes = ("level-of-", "weight-of-", "action-")

    def __init__(self, scenario: Scenario, data: Mapping[str, Any] | None, name: str) -> None:
        """A `name` that the scenario lacks makes a new feature."""
        super().__init__(scenario, data)
        self.original, self.stored = scenario, scenario.features.get(name)
        self.stored_name, self.title = (name, name) if self.stored else ("", "New feature")
        self.fields |= {
            "name": forms.CharField(help_text="How personas, policies and score requests refer to it."),
            "description": forms.CharField(required=False, help_text="What it means, in plain words."),
            "of": forms.ChoiceField(
                label="It describes",
                choices=[(owner, label) for owner, (_, label) in _OWNERS.items()],
                widget=forms.RadioSelect,
            ),
            "kind": forms.ChoiceField(label="It is", choices=list(_KINDS.items()), widget=forms.RadioSelect),
            "share": NumberField(label="Share of yes", help_text="From 0 to 1."),
            "low": NumberField(label="Lowest", help_text="Here its term is 0."),
            "high": NumberField(label="Highest", help_text="Here its term is 1."),
        }
        self.initial.update(of="context", kind="flag", share=0.5)
        if self.stored:
            self.initial.update(name=name, kind=self.stored.kind, **self.stored.model_dump())
        self._level_rows(data or {})
        self.action_values = [
            self._action_value(each.name, each.features.get(name)) for each in scenario.actions
        ]

    def _level_rows(self, data: Mapping[str, Any]) -> None:
        weights = (self.stored.levels if self.stored else None) or {}
        posted = [unquote(key.removeprefix("level-of-")) for key in data if key.startswith("level-of-")]
        known = list(dict.fromkeys([*weights, *posted]))[: 2 * MAX_LEVELS]
        n_new = sum(key.startswith("level-new-") for key in data) + _SPARE_ROWS * ("add" in data)
        room = max(MAX_LEVELS - len(known), 1)
        n_new = min(max(n_new, _SPARE_ROWS), room)
        self.has_room = n_new < room
        keys = {f"of-{quote(level)}": level for level in known} | {f"new-{row}": "" for row in range(n_new)}
        # Each with the name that the level has had, which is empty for a new one.
        self.levels: list[tuple[str, forms.BoundField, forms.BoundField]] = []
        for row, (key, level) in enumerate(keys.items(), start=1):
            text = forms.CharField(label=f"Level {row}", required=False)
            weight = NumberField(label=f"Weight of level {row}", required=False)
            weight.widget.attrs["placeholder"] = "1"
            for field in (text, weight):
                field.widget.attrs["aria-label"] = field.label
            self.fields |= {f"level-{key}": text, f"weight-{key}": weight}
            self.initial.update({f"level-{key}": level, f"weight-{key}": weights.get(level)})
            self.levels.append(
                (level if level in weights else "", self[f"level-{key}"], self[f"weight-{key}"])
            )

    def _action_value(self, action: str, value: Value | None) -> forms.BoundField:
        name = f"action-{quote(action)}"
        self.fields[name] = forms.CharField(label=action)
        if value is not None:
            self.initial[name] = (
                repr(value).removesuffix(".0") if isinstance(value, float) else value_text(value)
            )
        return self[name]

    def stored_values(self, posted: Iterable[str]) -> Values:
        return super().stored_values(posted) if self.stored else {}

    def finish_draft(self) -> None:
        given, kind = self.cleaned_data, self.cleaned_data.get("kind")
        unseen = [start for other, starts in _FIELDS_OF_KIND.items() if other != kind for start in starts]
        self.excuse(*unseen, *(() if given.get("of") == "task" else ("action-",)))
        if given.get("name", "") != self.stored_name and given.get("name") in self.original.features:
            self.add_error("name", f"There is already a feature named '{given['name']}'.")
        if given.get("name") in self.original.memory_features and (
            used := uses(self.original, given["name"])
        ):
            problem = (
                f"A feature of this name would take the place of the users' memory in {listed(used, '; ')}."
            )
            self.add_error("name", problem)
        if self.errors:
            return
        name = given["name"]
        feature = {key: given[key] for key in ("of", "description")}
        renamed: dict[str, str] = {}
        if kind == "category":
            feature["levels"], renamed = self._levels(f"features.{name}.levels")
        else:
            feature |= {key: given[key] for key in _FIELDS_OF_KIND[given["kind"]]}
        values = [self._value(field, renamed) for field in self.action_values if given["of"] == "task"]
        if self.errors:
            return
        self.names |= {"features": "name", f"features.{name}": "high"}
        self.names |= {f"features.{name}.{key}": key for key in feature if key in self.fields}
        self.draft.setdefault("features", {}).pop(self.stored_name, None)
        self.draft["features"][name] = feature
        rename_in_personas(self.draft, self.original, self.stored_name, name, renamed)
        for index, action in enumerate(self.draft.get("actions", ())):
            action["features"].pop(self.stored_name, None)
            if values:
                action["features"][name] = values[index]
                self.names[f"actions.{index}.features.{name}"] = self.action_values[index].name

    def _levels(self, path: str) -> tuple[dict[str, float], dict[str, str]]:
        """The weights, and the new name of each level that stays."""
        weights: dict[str, float] = {}
        renamed: dict[str, str] = {}
        for former, text, weight in self.levels:
            level, given = self.cleaned_data[text.name], self.cleaned_data[weight.name]
            if level in weights:
                self.add_error(text.name, f"The level '{level}' is repeated.")
            elif level:
                weights[level] = 1 if given is None else given
                renamed |= {former: level} if former else {}
                self.names[f"{path}.{level}"] = weight.name
            elif former and (used := uses(self.original, self.stored_name, former)):
                problem = f"'{former}' cannot be removed while these use it: {listed(used, '; ')}."
                self.add_error(text.name, problem)
        if len(weights) < 2 and not self.errors:
            self.add_error(self.levels[0][1].name, "A category needs at least 2 levels.")
        return weights, renamed

    def _value(self, field: forms.BoundField, renamed: Mapping[str, str]) -> Value | None:
        text: str = self.cleaned_data[field.name]
        if self.cleaned_data["kind"] == "category":
            return renamed.get(text, text) if text == field.initial else text
        try:
            return (
                _ANSWERS[text.lower()] if self.cleaned_data["kind"] == "flag" else NumberField().clean(text)
            )
        except KeyError:
            self.add_error(field.name, "Enter yes or no.")
        except forms.ValidationError as error:
            self.add_error(field.name, error)
        return None

    def refuse(self, refusal: InvalidInput) -> None:
        problems = dict(refusal.problems)
        for path, problem in refusal.problems.items():
            if path.startswith("personas."):
                persona = self.original.personas[int(path.split(".")[1])].name
                part = "own distribution" if path.split(".")[2] == "features" else "coefficients"
                problems[path] = f"Change {persona}’s {part} first, or this would not fit: {problem}"
        super().refuse(InvalidInput(problems))

    @property
    def summary(self) -> FeatureSummary | None:
        return feature_summary(self.scenario, self._name) if self.scenario and self._name else None

    @property
    def previews(self) -> list[tuple[str, list[EffectTable]]]:
        """For each persona that responds to it."""
        if not (scenario := self.scenario):
            return []
        tables = [
            (persona.name, responses(scenario, index, "reward", feature=self._name).effects)
            for index, persona in enumerate(scenario.personas)
        ]
        return [(persona, effects) for persona, effects in tables if effects]

    @property
    def _name(self) -> str:
        return str(self.cleaned_data["name"]) if self.is_bound else self.stored_name


class OwnDistributionForm(PartForm):
    """With every field empty, the persona's users are like the scenario's."""

    page = "scenarios/edit_distribution.html"

    def __init__(self, scenario: Scenario, data: Mapping[str, Any] | None, name: str, persona: int) -> None:
        super().__init__(scenario, data)
        self.feature_name, self.feature = name, scenario.features[name]
        self.title = f"{name} among {scenario.personas[persona].name}’s users"
        self._own = self.draft["personas"][persona].setdefault("features", {})
        path = "personas", persona, "features", name
        own = self._own.setdefault(name, {})
        if self.feature.levels:
            own.setdefault("levels", {})
        for level in self.feature.level_names:
            self.edit(
                (*path, "levels", level), NumberField(label=level, required=False), f"of-{quote(level)}"
            )
        labels = {"share": "Share of yes", "low": "Lowest", "high": "Highest"}
        for key in labels.keys() & _FIELDS_OF_KIND[self.feature.kind]:
            self.edit((*path, key), NumberField(label=labels[key], required=False), key)
        self.order_fields(["low", "high"])

    def finish_draft(self) -> None:
        if self._own[self.feature_name] in ({}, {"levels": {}}):
            del self._own[self.feature_name]

    @property
    def summary(self) -> FeatureSummary | None:
        return feature_summary(self.scenario, self.feature_name) if self.scenario else None
