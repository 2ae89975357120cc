from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from django import forms

from policies.algorithms.rewards import MAX_DWELL_MS
from simulations.records.scenario import Scenario
from simulations.scenarios.forms.part import NumberField, PartForm
from simulations.scenarios.preview import ResponseTable, responses

MAX_EDGES = 9


class SecondsField(forms.DecimalField):
    """Shows seconds, and holds milliseconds."""

    widget = NumberField.widget

    def __init__(self, label: str) -> None:
        longest = Decimal(MAX_DWELL_MS - 1) / 1000
        super().__init__(label=label, min_value=0, max_value=longest, decimal_places=3)

    def prepare_value(self, value: Any) -> Any:
        return Decimal(value) / 1000 if isinstance(value, int) else value

    def clean(self, value: Any) -> int:
        return int(super().clean(value) * 1000)


class RewardsForm(PartForm):
    """The buttons `add` and `remove` change the rows, and save nothing."""

    title = "Rewards"
    page = "scenarios/edit_rewards.html"
    row_prefixes = ("edge-", "reward-")

    def __init__(self, scenario: Scenario, data: Mapping[str, Any] | None = None) -> None:
        if data is not None:
            data, n_edges = _with_rows_changed(data)
        super().__init__(scenario, data)
        if data is None:
            n_edges = len(scenario.rewards.edges_ms)
        else:
            # What stands in for a field that cannot be read.
            edges = [{"up_to_ms": row, "reward": 0} for row in range(n_edges)]
            self.draft["rewards"]["done"] = [*edges, {"reward": 0}]

        self.edit("rewards.dismiss", NumberField(label="Dismissed"), "dismiss")
        self.edit("rewards.snooze", NumberField(label="Snoozed"), "snooze")
        self.bands = [
            (
                self.edit(
                    f"rewards.done.{row}.up_to_ms", SecondsField("Done within, seconds"), f"edge-{row}"
                ),
                self.edit(f"rewards.done.{row}.reward", NumberField(label="Reward"), f"reward-{row}"),
            )
            for row in range(n_edges)
        ]
        rest = NumberField(label="Done after longer" if n_edges else "Done")
        self.edit(f"rewards.done.{n_edges}.reward", rest, "rest")
        self.has_room = n_edges < MAX_EDGES

    def finish_draft(self) -> None:
        """Say at the band, and in seconds, what the table would refuse as a whole."""
        previous = -1
        for edge, _ in self.bands:
            if edge.name not in self.cleaned_data:
                continue
            if self.cleaned_data[edge.name] <= previous:
                self.add_error(
                    edge.name, f"Overlaps an earlier band: must be above {Decimal(previous) / 1000}."
                )
            else:
                previous = self.cleaned_data[edge.name]
        if any(edge.name in self.errors for edge, _ in self.bands):
            for row, band in enumerate(self.draft["rewards"]["done"][:-1]):
                band["up_to_ms"] = row

    @property
    def previews(self) -> list[tuple[str, ResponseTable]]:
        if not (scenario := self.scenario):
            return []
        return [
            (each.name, responses(scenario, index, "reward")) for index, each in enumerate(scenario.personas)
        ]


def _with_rows_changed(data: Mapping[str, Any]) -> tuple[dict[str, Any], int]:
    rows = [
        (data[f"edge-{row}"], data.get(f"reward-{row}"))
        for row in range(MAX_EDGES)
        if f"edge-{row}" in data and data.get("remove") != str(row)
    ]
    if "add" in data and len(rows) < MAX_EDGES:
        rows.append((_beyond(rows[-1][0] if rows else ""), data.get("rest")))
    changed = {name: data.get(name) for name in ("dismiss", "snooze", "rest")}
    for row, (edge, reward) in enumerate(rows):
        changed |= {f"edge-{row}": edge, f"reward-{row}": reward}
    return changed, len(rows)


def _beyond(seconds: str) -> str:
    try:
        return f"{2 * float(seconds) or 60:g}"
    except ValueError:
        return "60"
