"""Choosing a file and its columns, or a part of the serving log."""

from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from django import forms
from django.core.validators import MaxValueValidator
from django.http import QueryDict

from oo_admin.pages.forms import refusals_on
from oo_admin.uploads import services as uploads
from oo_admin.uploads.forms import ReadOptionsForm, TableField
from oo_admin.uploads.models import Upload
from policies.selectors import all_names
from simulations.logs.importer.mapping import ROLES, ColumnMapping
from simulations.logs.records import FromServing

_GROUPS = (
    ("Outcome", "A reward, or a reaction with its dwell.", ("reward", "reaction", "dwell", "dwell_unit")),
    (
        "Decision",
        "Evaluating a policy needs the action and its propensity.",
        ("action", "propensity", "user", "time", "candidates"),
    ),
    (
        "Tip",
        "For fitting a scenario, unless the candidates and the time give these.",
        ("priority", "overdue", "age", "hour", "weekday"),
    ),
)


class FileForm(forms.Form):
    file = TableField()


class MappingForm(ReadOptionsForm):
    """It starts from an `earlier` choice, or else from a guess."""

    name = forms.CharField(max_length=200, required=False, help_text="Optional. By default, the file’s name.")
    dwell_unit = forms.ChoiceField(choices=[("ms", "Milliseconds"), ("s", "Seconds")])

    mapping: ColumnMapping

    def __init__(self, upload: Upload, data: QueryDict | None, earlier: dict[str, Any] | None) -> None:
        from simulations.logs.importer.guess import guess_mapping

        table = uploads.preview(upload)
        super().__init__(data, initial=earlier or guess_mapping(table))
        self.head = table.head()
        columns = [(header, header) for header in table.columns]
        for name, role in ROLES.items():
            self.fields[name] = forms.ChoiceField(
                label=role.label, help_text=role.help, choices=[("", "None"), *columns], required=False
            )
        for name, label, text in (
            ("context", "Context", "What was known before the decision. Never tick what came of it."),
            ("targets", "Target probabilities", "Another policy’s probability of the logged action."),
        ):
            self.fields[name] = forms.MultipleChoiceField(
                label=label,
                help_text=text,
                choices=columns,
                required=False,
                widget=forms.CheckboxSelectMultiple,
            )

    def groups(self) -> list[tuple[str, str, list[forms.BoundField]]]:
        return [(title, text, [self[name] for name in names]) for title, text, names in _GROUPS]

    def clean(self) -> None:
        if self.errors:
            return
        chosen = {name: self.cleaned_data[name] for name in (*ROLES, "dwell_unit", "context", "targets")}
        with refusals_on(self):
            self.mapping = ColumnMapping.checked(**chosen)


def _day(label: str) -> forms.DateField:
    return forms.DateField(
        label=label,
        required=False,
        help_text="Optional. In UTC.",
        validators=[MaxValueValidator(date.max - timedelta(days=1))],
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

    def clean(self) -> None:
        first, last = self.cleaned_data.get("first_day"), self.cleaned_data.get("last_day")
        if first and last and last < first:
            self.add_error("last_day", "Must not be before the first day.")

    def origin(self) -> FromServing:
        first, last = self.cleaned_data["first_day"], self.cleaned_data["last_day"]
        return FromServing(
            policy=self.cleaned_data["policy"] or None,
            since=first and datetime.combine(first, time.min, UTC),
            until=last and datetime.combine(last + timedelta(days=1), time.min, UTC),
        )
