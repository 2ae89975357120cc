"""The forms that create an experiment. They only parse: the request decides what is allowed."""

import re
from dataclasses import dataclass
from typing import Any

from django import forms

from oo_admin.pages.forms import refusals_on
from oo_admin.typed_text import MAX_NAME
from simulations.experiments.cap_form import cap_field
from simulations.experiments.core.settings import GraduationRule, Settings
from simulations.experiments.models import Calibration, Source
from simulations.experiments.requests import (
    FINISHED_CALIBRATIONS,
    FLOORS_AND_LIMITS,
    MAX_ROUNDS,
    REAL_CONTROL,
    RULE,
    SIMULATED_DEFAULTS,
    VISIT,
    Design,
    ExperimentRequest,
    can_be_a_treatment,
)
from simulations.experiments.services import MAX_VISITORS
from simulations.experiments.sources.simulated_config import METRIC, SimulatedConfig
from simulations.runs.choices import available_policies, available_scenarios, default_baseline
from simulations.runs.freezing import ACTION_LEARNER
from simulations.runs.requests import MAX_SEED

FORESTS = [("auto", "Sized to the data"), ("small", "Small and quick")]

_GROUPS = (
    ("Schedule", "Rounds that grow, or a size for each.", ("growth", "sizes")),
    ("Floors and segments", "How much is held back, and how finely visitors are split.", FLOORS_AND_LIMITS),
    ("Graduation", "When a treatment is ready for a segment.", RULE),
    ("More", "What is rarely changed.", (*VISIT, "outcome_cap", "forest", "seed")),
)
_SIZE = re.compile(r"[1-9][0-9]{0,2},[0-9]{3}|[1-9][0-9]{0,6}")


@dataclass(frozen=True)
class FieldGroup:
    title: str
    text: str
    fields: list[forms.BoundField]
    is_open: bool


class CalibrationChoice(forms.ModelChoiceField):  # type: ignore[type-arg]
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(FINISHED_CALIBRATIONS, **kwargs)

    def label_from_instance(self, obj: Calibration) -> str:
        age = ", for an older model" if obj.map and obj.map.is_outdated else ""
        return f"{obj}, on {obj.config.measured_on} ({obj.metric}, {obj.n_treatments} treatments{age})"


class ExperimentForm(forms.Form):
    """Once it is valid, `design` is the experiment."""

    source: Source
    design: Design

    name = forms.CharField(max_length=200, required=False, help_text="Optional.")
    n_visitors = forms.IntegerField(
        label="Visitors per round", required=False, min_value=1, max_value=MAX_VISITORS
    )
    n_rounds = forms.IntegerField(
        label="Rounds", required=False, min_value=1, max_value=MAX_ROUNDS, help_text="Empty is open-ended."
    )
    calibration = CalibrationChoice(
        required=False,
        empty_label="None",
        help_text="It corrects the intervals, and must be for this metric and number of treatments. "
        "You can add one later.",
    )
    growth = forms.FloatField(initial=1, help_text="Each round is this many times as large as the last.")
    sizes = forms.CharField(
        label="Or each round’s visitors",
        required=False,
        max_length=1000,
        help_text="As in 500, 1000, 4000. It replaces visitors, rounds and growth.",
    )
    min_control_weight = forms.FloatField(
        label="Control floor", help_text="The share that always gets the control."
    )
    min_explore_weight = forms.FloatField(
        label="Explore floor", help_text="The share that is assigned at random."
    )
    max_segment_depth = forms.IntegerField(
        label="Segment depth", help_text="The most splits that lead to a segment."
    )
    min_segment_share = forms.FloatField(label="Smallest segment", help_text="As a share of visitors.")
    max_expected_loss = forms.FloatField(label="Expected loss under", help_text="In the outcome’s units.")
    min_p_positive = forms.FloatField(label="Chance that it helps over", help_text="From 0 to 1.")
    min_lift = forms.FloatField(label="Lift worth having", help_text="In the outcome’s units.")
    min_p_above = forms.FloatField(label="Chance of that lift over", help_text="From 0 to 1.")
    sustained_rounds = forms.IntegerField(
        label="Rounds running", help_text="For how long all three must hold."
    )
    outcome_cap = cap_field()
    forest = forms.ChoiceField(
        choices=FORESTS, initial="auto", help_text="The model that estimates the lifts."
    )
    seed = forms.IntegerField(max_value=MAX_SEED, help_text="The same seed gives the same draws.")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        defaults = Settings.model_fields | GraduationRule.model_fields | SimulatedConfig.model_fields
        for name in self.fields.keys() & {*FLOORS_AND_LIMITS, *RULE, *VISIT}:
            self.fields[name].initial = defaults[name].default

    def groups(self) -> list[FieldGroup]:
        """What is tucked away. A group opens when a refusal may be about it."""
        found = []
        for title, text, names in _GROUPS:
            fields = [self[name] for name in names if name in self.fields]
            changed = self.errors and set(names) & set(self.changed_data)
            found.append(
                FieldGroup(title, text, fields, bool(changed or any(field.errors for field in fields)))
            )
        return found

    def clean_sizes(self) -> list[int]:
        words = [word.rstrip(",") for word in self.cleaned_data["sizes"].replace(";", " ").split()]
        if not all(map(_SIZE.fullmatch, words)) or len(words) > MAX_ROUNDS:
            raise forms.ValidationError(
                f"List up to {MAX_ROUNDS} whole numbers above 0, with spaces between."
            )
        return [int(word.replace(",", "")) for word in words]

    def clean(self) -> None:
        if self.errors:
            return
        with refusals_on(self, policies="treatments"):
            chosen = self.cleaned_data["calibration"]
            asked = self.cleaned_data | {"source": self.source, "calibration": chosen and chosen.pk}
            self.design = ExperimentRequest.checked(**asked).design()


def _policies() -> list[tuple[str, str]]:
    policies = available_policies()
    usable = [name for name, spec in policies.items() if can_be_a_treatment(spec)]
    brought = [] if ACTION_LEARNER in policies else [(ACTION_LEARNER, f"{ACTION_LEARNER}, for a catalogue")]
    return [*((name, name) for name in usable), *brought]


def _first_treatments() -> list[str]:
    return [name for name in ("egreedy-v1", "priority-first", "linucb-v1") if name != default_baseline()][:2]


def _scenarios() -> list[tuple[str, str]]:
    return [(name, name) for name in available_scenarios()]


class SimulatedForm(ExperimentForm):
    source = Source.SIMULATED

    control = forms.ChoiceField(
        choices=_policies, initial=default_baseline, help_text="Every lift is measured against it."
    )
    treatments = forms.MultipleChoiceField(
        label="Other treatments",
        choices=_policies,
        initial=_first_treatments,
        widget=forms.CheckboxSelectMultiple,
    )
    scenario = forms.ChoiceField(
        choices=_scenarios,
        help_text=f"Who the visitors are. The metric is {METRIC}: what the tips of a short visit earn.",
    )
    visit_tips = forms.IntegerField(label="Tips in a visit", help_text="The most that a visitor is shown.")
    earlier_tips = forms.IntegerField(help_text="What a policy has learned from before the visit.")
    counts_last_tip = forms.BooleanField(
        label="Count the tip that ends a visit",
        required=False,
        help_text="A dismissal then costs what it does in a run, and an outcome can be negative.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name, value in SIMULATED_DEFAULTS.items():
            self.fields[name].initial = value


class RealForm(ExperimentForm):
    source = Source.REAL

    control = forms.CharField(
        max_length=MAX_NAME,
        initial=REAL_CONTROL,
        help_text="Its name in your files. Every lift is measured against it.",
    )
    treatments = forms.CharField(
        label="Other treatments", widget=forms.Textarea({"rows": 6}), help_text="One name on each line."
    )
    metric = forms.CharField(
        max_length=MAX_NAME,
        help_text="What the outcome measures, such as revenue. Any number works: 0 or 1, and below zero too.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["n_visitors"].help_text = "Optional. A file far from it gets a warning."
        self.fields["sustained_rounds"].help_text += " Choose 1 for an A/B test that comes as one file."
        seed = self.fields["seed"]
        seed.required = False
        seed.help_text = (
            "Empty gives it its own. Experiments with one seed put the same ids in the same arms."
        )

    def clean_treatments(self) -> list[str]:
        names = [line.strip() for line in self.cleaned_data["treatments"].splitlines() if line.strip()]
        if any(len(name) > MAX_NAME for name in names):
            raise forms.ValidationError(f"A name may have up to {MAX_NAME} characters.")
        return names
