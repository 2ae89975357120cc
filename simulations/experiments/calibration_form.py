"""The form only parses: `CalibrationConfig` decides what is allowed."""

from typing import Any

from django import forms

from oo_common.errors import InvalidInput
from simulations.experiments.forms import FORESTS, MAX_NAME, show_refusal
from simulations.experiments.records import CalibrationConfig
from simulations.experiments.sources.simulated_config import METRIC


class CalibrationForm(forms.Form):
    """Once it is valid, `config` is the calibration to start."""

    config: CalibrationConfig

    metric = forms.CharField(
        max_length=MAX_NAME, help_text=f"As the experiment will name it. A simulated one’s is {METRIC}."
    )
    binary = forms.BooleanField(label="The outcome is only ever 0 or 1", required=False)
    n_treatments = forms.IntegerField(label="Treatments", help_text="Counting the control.")
    n_rounds = forms.IntegerField(label="Rounds", help_text="As near to the experiment’s as you can.")
    n_visitors = forms.IntegerField(label="Visitors per round")
    forest = forms.ChoiceField(choices=FORESTS, help_text="Choose the one that the experiment will use.")
    n_experiments = forms.IntegerField(
        label="Simulated experiments", help_text="More give a steadier map. Each takes several seconds."
    )
    seed = forms.IntegerField()
    name = forms.CharField(max_length=200, required=False, help_text="Optional.")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial = CalibrationConfig().model_dump() | dict(self.initial)

    def clean(self) -> None:
        if self.errors:
            return
        try:
            self.config = CalibrationConfig.checked(
                **{name: value for name, value in self.cleaned_data.items() if name != "name"}
            )
        except InvalidInput as refusal:
            show_refusal(self, refusal)
