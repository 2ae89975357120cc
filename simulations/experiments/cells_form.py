"""One round's cell weights, as percentages."""

import math

from django import forms
from django.http import QueryDict

from oo_admin.pages.forms import refusals_on
from simulations.experiments.core.plan import Plan

_HELP = {
    "control": "Visitors who all get the control.",
    "explore": "Visitors who get a treatment at random.",
    "optimized": "Visitors who mostly get what looks best for their segment.",
}


class CellsForm(forms.Form):
    def __init__(self, data: QueryDict | None, plan: Plan) -> None:
        super().__init__(data)
        self._plan = plan
        for cell, weight in plan.cells.items():
            # Before the first fit there is nothing to optimize by.
            if cell != "optimized" or plan.segments:
                self.fields[cell] = forms.FloatField(
                    label=f"{cell.title()}, %",
                    initial=f"{100 * weight:.10g}",
                    min_value=0,
                    max_value=100,
                    help_text=_HELP[cell],
                )

    def clean(self) -> None:
        if self.errors:
            return
        if not math.isclose(total := sum(self.cleaned_data.values()), 100, abs_tol=1e-5):
            raise forms.ValidationError(f"The cells must add up to 100%, not {total:.8g}%.")
        with refusals_on(self):
            self._plan.with_cells(self.weights()).require_every_treatment()

    def weights(self) -> dict[str, float]:
        return {cell: share / 100 for cell, share in self.cleaned_data.items()}
