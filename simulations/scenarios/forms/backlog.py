from collections.abc import Mapping
from typing import Any

from django import forms

from simulations.records.backlog import MAX_CAP, Backlog
from simulations.records.scenario import Scenario
from simulations.scenarios.forms.part import NumberField, PartForm

_SETTINGS = {
    "arrivals_per_day": ("New tasks a day", "The mean, for each user."),
    "round_hours": ("Length of a round, hours", "The time from one tip to the next."),
    "rest_hours": ("Rest, hours", "Until a snoozed task can be shown again."),
    "cap": ("Most tasks", f"From 1 to {MAX_CAP}. A full backlog turns new tasks away."),
}


class BacklogForm(PartForm):
    title = "Backlog"
    page = "scenarios/edit_backlog.html"

    def __init__(self, scenario: Scenario, data: Mapping[str, Any] | None = None) -> None:
        super().__init__(scenario, data)
        self.draft["backlog"] = (scenario.backlog or Backlog()).model_dump()
        self.fields["keeps"] = forms.BooleanField(
            label="Tasks stay until they are done",
            help_text="Without it, every round brings fresh tasks.",
            required=False,
            initial=scenario.backlog is not None,
        )
        self.settings = [
            self.edit(f"backlog.{name}", NumberField(label=label, help_text=explanation))
            for name, (label, explanation) in _SETTINGS.items()
        ]
        self.names["backlog"] = "backlog.arrivals_per_day"

    def finish_draft(self) -> None:
        if not self.cleaned_data["keeps"]:
            self.draft["backlog"] = None
            self.excuse("backlog.")
