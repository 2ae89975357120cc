"""The forms that start a calibration, and that choose one for an experiment under way."""

from typing import Any

from django import forms

from oo_admin.pages.forms import refusals_on
from oo_admin.typed_text import MAX_NAME
from simulations.experiments.forms import FORESTS, CalibrationChoice
from simulations.experiments.models import Experiment
from simulations.experiments.records import CalibrationConfig
from simulations.experiments.requests import FINISHED_CALIBRATIONS, SETTLED, CalibrationRequest


class CalibrationForm(forms.Form):
    """Once it is valid, `config` is the calibration to start."""

    config: CalibrationConfig

    metric = forms.CharField(max_length=MAX_NAME, help_text="As the experiment will name it.")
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

    def __init__(self, *args: Any, like: CalibrationConfig, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._like = like
        self.initial = dict(like) | dict(self.initial)
        if like.simulation:
            for settled in SETTLED:
                del self.fields[settled]

    def clean(self) -> None:
        if self.errors:
            return
        with refusals_on(self):
            self.config = CalibrationRequest.checked(**self.cleaned_data).config_from(self._like)


class ChooseCalibrationForm(forms.Form):
    calibration = CalibrationChoice(empty_label=None, widget=forms.RadioSelect)

    def __init__(self, *args: Any, experiment: Experiment, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial = {"calibration": experiment.calibration_id}
        settings, field = experiment.settings, self.fields["calibration"]
        assert isinstance(field, CalibrationChoice)
        field.queryset = self.suitable = FINISHED_CALIBRATIONS.filter(
            metric=settings.metric, n_treatments=len(settings.treatments)
        )
