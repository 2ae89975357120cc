"""Naming a scenario, and importing one."""

from collections.abc import Mapping
from typing import Any

from django import forms

from oo_admin.errors import InvalidInput
from simulations.records.scenario import Scenario
from simulations.scenarios.files import MAX_MEGABYTES, read_scenario
from simulations.scenarios.forms.part import ParagraphField, PartForm
from simulations.scenarios.validation import parse_scenario

_MOST_PROBLEMS = 20


class AboutForm(PartForm):
    title = "Name and description"
    page = "scenarios/edit_about.html"

    def __init__(self, scenario: Scenario, data: Mapping[str, Any] | None = None) -> None:
        super().__init__(scenario, data)
        self.edit("name", forms.CharField(help_text="How runs, the command line and the API refer to it."))
        self.edit("description", ParagraphField(help_text="What it assumes. Shown to whoever starts a run."))


class NewForm(AboutForm):
    """Starts from a scenario with generated tasks."""

    def __init__(self, scenario: Scenario, data: Mapping[str, Any] | None = None) -> None:
        super().__init__(scenario, data)
        self.initial["name"] = ""
        self.fields["catalogue"] = forms.BooleanField(
            label="Offer a fixed catalogue of actions, in place of generated tasks",
            help_text="Such as notification templates. It starts with two, for you to rename and add to.",
            required=False,
        )

    def finish_draft(self) -> None:
        if self.cleaned_data["catalogue"]:
            self.draft |= {"tasks": [], "actions": [{"name": "First action"}, {"name": "Second action"}]}


class ImportForm(forms.Form):
    """Once it is valid, `scenario` is the one to store."""

    scenario: Scenario

    file = forms.FileField(help_text=f"JSON or TOML, up to {MAX_MEGABYTES} MB.")
    name = forms.CharField(required=False, help_text="Optional. It replaces the name in the file.")

    def clean(self) -> None:
        if self.errors:
            return
        try:
            self.scenario = read_scenario(self.cleaned_data["file"])
        except InvalidInput as refusal:
            problems = str(refusal).split("\n")
            self.add_error("file", forms.ValidationError(problems[:_MOST_PROBLEMS]))
            if problems[_MOST_PROBLEMS:]:
                self.add_error("file", f"And {len(problems) - _MOST_PROBLEMS:,} more.")
            return
        if name := self.cleaned_data["name"]:
            try:
                self.scenario = parse_scenario(dict(self.scenario) | {"name": name})
            except InvalidInput as refusal:
                self.refuse(refusal)

    def refuse(self, refusal: InvalidInput) -> None:
        for path, problem in refusal.problems.items():
            self.add_error("name" if path == "name" else "file", problem)
