from collections.abc import Mapping
from typing import Any

from django import forms

from simulations.records.scenario import Scenario
from simulations.records.tasks import TITLE_SLOTS
from simulations.scenarios.forms.part import NumberField, ParagraphField, PartForm
from simulations.scenarios.preview import TaskSummary, task_summaries

_NUMBERS = {
    "weight": ("Weight", "How common, relative to the other priorities."),
    "mean_age_days": ("Mean age, days", "Most are younger, a few much older."),
    "share_with_due_date": ("Share with a due date", "From 0 to 1. Only these become overdue."),
    "due_after_days": ("Due after, days", "At this age, half of those are overdue."),
}


class LinesField(ParagraphField):
    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return [line for line in super().clean(value).split("\n") if line.strip()]


class TasksForm(PartForm):
    title = "Tasks"
    page = "scenarios/edit_tasks.html"

    def __init__(self, scenario: Scenario, data: Mapping[str, Any] | None = None) -> None:
        super().__init__(scenario, data)
        self.kinds = [self._kind(f"tasks.{index}") for index in range(len(scenario.tasks))]

    def _kind(self, path: str) -> tuple[list[forms.BoundField], forms.BoundField]:
        numbers = [
            self.edit(f"{path}.{name}", NumberField(label=label, help_text=explanation))
            for name, (label, explanation) in _NUMBERS.items()
        ]
        titles = LinesField(
            label="Titles", rows=4, required=True, help_text=f"One a line, up to {TITLE_SLOTS}."
        )
        return numbers, self.edit(f"{path}.titles", titles)

    @property
    def summaries(self) -> list[TaskSummary]:
        return task_summaries(self.scenario) if self.scenario else []
