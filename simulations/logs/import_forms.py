"""Choosing a file and its columns, or a part of the serving log."""

from dataclasses import replace
from typing import IO, Any

from django import forms
from django.http import QueryDict

from oo_admin.pages.forms import refusals_on
from oo_admin.tables.names import named_like_a_cost
from oo_admin.tables.options import ReadOptions
from oo_admin.uploads.forms import FORMATS, PACKING, ReadOptionsForm, TableFileForm
from oo_admin.uploads.models import Upload
from oo_admin.uploads.stored_file import open_stored
from policies.selectors import all_names
from simulations.logs.importer.mapping import ROLES, TIP_ROLES, ColumnMapping
from simulations.logs.mappings import confirmed_mapping, guessed_fields
from simulations.logs.records import FromServing
from simulations.logs.requests import ServingImport

_GROUPS = (
    (
        "Outcome",
        "A reward, a cost, or a reaction with its dwell.",
        ("reward", "cost", "reaction", "dwell", "dwell_unit"),
    ),
    (
        "Decision",
        "Evaluating a policy needs the action and its propensity.",
        ("action", "propensity", "user", "time", "candidates"),
    ),
    ("Moment", "For policies and personas that read them. The time can stand in.", ("hour", "weekday")),
)


class FileForm(TableFileForm):
    file = forms.FileField(help_text=f"{FORMATS}, or a log of Vowpal Wabbit’s, {PACKING}")

    is_export = False

    def check_top(self, file: IO[bytes]) -> None:
        from simulations.logs.importer.exported import is_export
        from simulations.logs.importer.read import preview_log

        self.is_export = is_export(file)
        if not self.is_export:
            preview_log(file, self.read_options())


class MappingForm(ReadOptionsForm):
    """It starts from an `earlier` choice, or else from a guess."""

    name = forms.CharField(max_length=200, required=False, help_text="Optional. By default, the file’s name.")
    dwell_unit = forms.ChoiceField(
        choices=[("", "Not stated"), ("ms", "Milliseconds"), ("s", "Seconds")],
        required=False,
        help_text="If not stated, milliseconds, unless the header says seconds.",
    )
    higher_is_better = forms.BooleanField(
        label="More of this reward is better, though it is named like a cost", required=False
    )

    mapping: ColumnMapping

    def __init__(
        self, upload: Upload, data: QueryDict | None, earlier: dict[str, Any] | None, sheet: str | None
    ) -> None:
        """Raises `InvalidInput` if the sheet cannot be read."""
        from simulations.logs.importer.read import preview_log

        table = preview_log(open_stored(upload), ReadOptions(sheet=sheet))
        super().__init__(data, initial=earlier or guessed_fields(table))
        self.head = table.head()
        columns = [(header, header) for header in table.columns]
        for name, role in ROLES.items():
            self.fields[name] = forms.ChoiceField(
                label=role.label, help_text=role.help, choices=[("", "None"), *columns], required=False
            )
        for name, label, text in (
            (
                "context",
                "Context",
                "Features of the moment and the user. Never tick what came of the decision.",
            ),
            ("action_features", "Features of the chosen action", "Those in the candidates are kept anyway."),
            ("targets", "Target probabilities", "Another policy’s probability of the logged action."),
        ):
            self.fields[name] = forms.MultipleChoiceField(
                label=label,
                help_text=text,
                choices=columns,
                required=False,
                widget=forms.CheckboxSelectMultiple,
            )

    def read_options(self) -> ReadOptions:
        return replace(super().read_options(), sheet=self.head.sheet or None)

    def asks_about_the_reward(self) -> bool:
        return named_like_a_cost(self["reward"].value() or "")

    def groups(self) -> list[tuple[str, str, list[forms.BoundField]]]:
        return [(title, text, [self[name] for name in names]) for title, text, names in _GROUPS]

    def tip_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in TIP_ROLES]

    def shows_tip_fields(self) -> bool:
        return any(field.value() or field.errors for field in self.tip_fields())

    def clean(self) -> None:
        if self.errors:
            return
        names = (*ROLES, "dwell_unit", "higher_is_better", "context", "action_features", "targets")
        with refusals_on(self):
            self.mapping = confirmed_mapping({name: self.cleaned_data[name] for name in names})


def _day(label: str) -> forms.DateField:
    return forms.DateField(
        label=label,
        required=False,
        help_text="Optional. In UTC.",
        widget=forms.DateInput({"type": "date"}),
    )


class ServingForm(forms.Form):
    policy = forms.ChoiceField(
        label="Served by",
        choices=lambda: [("", "Any policy"), *((name, name) for name in all_names())],
        required=False,
    )
    first_day = _day("First day")
    last_day = _day("Last day")
    name = forms.CharField(max_length=200, required=False, help_text="Optional.")

    origin: FromServing

    def clean(self) -> None:
        if not self.errors:
            with refusals_on(self):
                chosen = {name: value for name, value in self.cleaned_data.items() if value}
                self.origin = ServingImport.checked(**chosen).origin()
