"""Which of an uploaded results file's columns is what."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.http import QueryDict

from oo_admin.pages.forms import refusals_on
from oo_admin.tables.names import match_key
from oo_admin.tables.table import Table
from simulations.experiments.core.settings import Settings
from simulations.experiments.sources.mapping import (
    AS_ASSIGNED,
    MAX_SPLIT,
    OUTCOME,
    REPEATS,
    TREATMENT,
    ResultsMapping,
)
from simulations.experiments.sources.results import is_as_assigned, visitor_column
from simulations.experiments.sources.visitors import is_propensity, other_columns

_OUTCOME_NAMES = ("revenue", "spend", "converted", "conversion")


class MappingForm(forms.Form):
    """It starts from a guess, which counts as sent if the file has the columns of the assignments."""

    mapping: ResultsMapping

    visitor = forms.ChoiceField(required=False, help_text="With none, each row is a visitor.")
    treatment = forms.ChoiceField(help_text="What each visitor got.")
    outcome = forms.ChoiceField(help_text="A number, or true and false.")
    split = forms.CharField(required=False, max_length=MAX_SPLIT)
    repeats = forms.ChoiceField(
        label="A visitor with several rows",
        choices=[("", "Refuse the file"), *REPEATS.items()],
        required=False,
    )
    better = forms.ChoiceField(
        label="A better outcome is",
        choices=[("", "Not stated"), ("higher", "Higher"), ("lower", "Lower, as with churn or a cost")],
        required=False,
        help_text="If not stated, higher.",
    )
    empty_as_zero = forms.BooleanField(label="Count empty outcomes as 0", required=False)
    covariates = forms.MultipleChoiceField(
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="What was known before assignment. Never tick what came of it.",
    )

    def __init__(self, data: QueryDict | None, table: Table, settings: Settings) -> None:
        treatments = settings.treatments
        guess = None if data else _guess(table, treatments, settings.metric)
        super().__init__(data or (guess if is_as_assigned(table) else None), initial=guess)
        columns = [(header, header) for header in table.columns]
        for name, choices in {
            "visitor": [("", "None"), *columns],
            "treatment": [("", "Choose…"), *columns],
            "outcome": [("", "Choose…"), *columns],
            "covariates": [(header, header) for header in other_columns(table)],
        }.items():
            field = self.fields[name]
            assert isinstance(field, forms.ChoiceField)
            field.choices = choices
        example = ",".join(f"{name}={1 / len(treatments):.2g}" for name in treatments)
        split = self.fields["split"]
        split.help_text = f"As it was planned: equal, or like {example}."
        if any(map(is_propensity, table.columns)):
            split.help_text += " Leave it empty to use the file’s cells and propensities."
        else:
            split.required = True
            split.error_messages["required"] = "A file without propensities needs its split stated."

    def clean(self) -> None:
        if self.errors:
            return
        data = self.cleaned_data
        # A column that was ticked before it was given a role is no covariate.
        roles = {name: data[name] for name in ("visitor", "treatment", "outcome")}
        covariates = [header for header in data["covariates"] if header not in roles.values()]
        stated = {name: data[name] for name in ("split", "repeats", "better", "empty_as_zero") if data[name]}
        with refusals_on(self):
            self.mapping = ResultsMapping.checked(**roles, covariates=covariates, **stated)


def _guess(table: Table, treatments: Sequence[str], metric: str) -> dict[str, Any]:
    """The split is never guessed, because the counts are checked against it."""
    names = set(map(match_key, treatments))

    def holds_treatments(header: str) -> bool:
        return set(map(match_key, table.categories(header).labels)) == names

    roles = {
        "visitor": visitor_column(table, AS_ASSIGNED),
        "treatment": table.find(TREATMENT) or next(filter(holds_treatments, table.columns), ""),
        "outcome": table.find(OUTCOME, metric, *_OUTCOME_NAMES) or "",
    }
    return {**roles, "covariates": other_columns(table, *roles.values())}
