"""What the forms that each edit one part of a scenario share."""

from collections.abc import Iterable, Mapping
from typing import Any

from django import forms

from oo_admin.errors import InvalidInput
from oo_admin.pages.edits import Values, shown_values
from oo_admin.pages.forms import labelled_problems
from simulations.records.scenario import Scenario
from simulations.scenarios.validation import parse_scenario

Path = tuple[str | int, ...]


class NumberField(forms.FloatField):
    # A browser sends a number input that it cannot read as empty, which in a grid would pass for zero.
    widget = forms.TextInput(attrs={"class": "number", "autocomplete": "off"})

    def prepare_value(self, value: Any) -> Any:
        return repr(value).removesuffix(".0") if isinstance(value, float) else value

    def to_python(self, value: Any) -> Any:
        return super().to_python(value.strip().replace("−", "-") if isinstance(value, str) else value)


class ParagraphField(forms.CharField):
    def __init__(self, *, rows: int = 3, required: bool = False, **options: Any) -> None:
        super().__init__(widget=forms.Textarea(attrs={"rows": rows}), required=required, **options)

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


class PartForm(forms.Form):
    """`scenario` is the whole with this part changed, or None while a field is bad."""

    title: str
    page: str
    # How the names of fields start, where rows of them can be added and removed.
    row_prefixes: tuple[str, ...] = ()
    # The same for rows that go by a name, not by a number.
    keyed_prefixes: tuple[str, ...] = ()

    def __init__(self, scenario: Scenario, data: Mapping[str, Any] | None = None) -> None:
        super().__init__(data)
        self.scenario: Scenario | None = None if self.is_bound else scenario
        self.draft = scenario.model_dump(mode="json")
        # The name of the field that edits each path, such as `tasks.0.weight`.
        self.names: dict[str, str] = {}
        self._paths: dict[str, Path] = {}

    def edit(self, path: str | Path, field: forms.Field, name: str = "") -> forms.BoundField:
        """A path with users' text in it, which may hold dots, is given step by step."""
        if isinstance(path, str):
            path = tuple(int(step) if step.isdigit() else step for step in path.split("."))
        dotted = ".".join(map(str, path))
        name = self.names[dotted] = name or dotted
        self._paths[name] = path
        parent, key = self._place(path)
        self.fields[name] = field
        self.initial[name] = parent.get(key)
        return self[name]

    def clean(self) -> None:
        for name, path in self._paths.items():
            if name in self.cleaned_data:
                parent, key = self._place(path)
                if self.cleaned_data[name] is None:
                    parent.pop(key, None)
                else:
                    parent[key] = self.cleaned_data[name]
        self.finish_draft()
        try:
            scenario = parse_scenario(self.draft)
        except InvalidInput as refusal:
            self.refuse(refusal)
        else:
            self.scenario = None if self.errors else scenario

    def stored_values(self, posted: Iterable[str]) -> Values:
        """Of an unbound form: those that someone else could change, or remove with a `posted` row."""
        return {name: [] for name in posted if name.startswith(self.keyed_prefixes)} | shown_values(self)

    def excuse(self, *prefixes: str) -> None:
        """Fields that are out of sight must not stand in the way."""
        for name in [name for name in self.errors if name.startswith(prefixes)]:
            del self.errors[name]

    def finish_draft(self) -> None:
        """For what is more than putting each value at its path."""

    def refuse(self, refusal: InvalidInput) -> None:
        for path, problem in refusal.problems.items():
            parent, _, last = path.rpartition(".")
            if parent in self.names and last.isdigit():
                path, problem = parent, f"Number {int(last) + 1}: {problem}"
            name = self.names.get(path)
            if name is None or name not in self.errors:
                self.add_error(name, problem)

    @property
    def problems(self) -> list[str]:
        return labelled_problems(self)

    def _place(self, path: Path) -> tuple[dict[str, Any], str]:
        *steps, key = path
        part: Any = self.draft
        for step in steps:
            part = part[step]
        return part, str(key)
