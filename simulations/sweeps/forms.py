"""The form only parses: `requests` decides what is allowed."""

from typing import Any

from django import forms
from django.http import QueryDict
from django.urls import reverse, reverse_lazy
from django.utils.http import urlencode

from oo_admin.pages.forms import refusals_on
from policies.forms import setting_values
from policies.selectors import active_version
from simulations.runs.choices import available_policies, default_baseline, scenario_for
from simulations.runs.circularity import unseen_seed
from simulations.runs.freezing import why_unfit
from simulations.runs.world_forms import RunSettingsForm, run_settings_of
from simulations.sweeps import requests
from simulations.sweeps.models import Sweep
from simulations.sweeps.parameters import parameters_of
from simulations.sweeps.records import SweepConfig

_VALUES = "values."


def _policies() -> list[tuple[str, str]]:
    return [(name, name) for name in requests.sweepable_policies()]


def _baselines() -> list[tuple[str, str]]:
    return [("", "The policy as it is"), *((name, name) for name in available_policies())]


class SweepForm(RunSettingsForm):
    """It has a field for each parameter of the chosen policy. Once it is valid, `config` is the sweep."""

    config: SweepConfig

    policy = forms.ChoiceField(
        choices=_policies,
        widget=forms.Select(
            {
                "hx-get": reverse_lazy("sweeps:new"),
                "hx-include": "#parameters",
                "hx-select": "#parameters",
                "hx-target": "#parameters",
                "hx-swap": "outerHTML",
                "hx-sync": "this:replace",
                # A browser that restored the choice would not restore its parameters' fields.
                "autocomplete": "off",
            }
        ),
    )
    baseline = forms.ChoiceField(
        choices=_baselines,
        initial=default_baseline,
        required=False,
        help_text="Every setting is compared with it. It starts as the active policy.",
    )
    name = forms.CharField(
        max_length=200, required=False, help_text="Optional. Without one, the sweep is named for its policy."
    )

    def __init__(self, data: QueryDict | None = None, initial: dict[str, Any] | None = None) -> None:
        super().__init__(data, initial=initial)
        policies = requests.sweepable_policies()
        policy = policies.get(self["policy"].value()) or next(iter(policies.values()))
        if data is None:
            scenario = scenario_for([policy.name])
            self.initial.setdefault("scenario", scenario.name)
            self.initial.setdefault(
                "seed", unseen_seed([policy, active_version().spec], scenario, self.fields["seed"].initial)
            )
            if why_unfit(active_version().spec, scenario):
                self.initial.setdefault("baseline", "")
        for name, parameter in parameters_of(policy).items():
            self.fields[_VALUES + name] = forms.CharField(
                label=f"Values of {parameter.title} ({name})",
                required=False,
                max_length=2000,
                help_text=f"{parameter.description} From {parameter.bounds}. "
                f"Left empty, it stays at {parameter.current:g}.",
            )

    def parameter_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name.startswith(_VALUES)]

    def clean(self) -> None:
        if self.errors:
            return
        data = self.cleaned_data
        # From what was posted, so that values for another policy's parameter are refused, not dropped.
        values = {
            name.removeprefix(_VALUES): self.data[name]
            for name in self.data
            if name.startswith(_VALUES) and self.data[name].strip()
        }
        with refusals_on(self):
            self.config = requests.freeze(data["policy"], values, data["baseline"], **self.run_settings())


def register_url(config: SweepConfig, setting: int) -> str:
    """The form for a new version of the swept policy, filled in with this setting."""
    description = f"{config.policy} with {config.label(setting)}, from a sweep."
    query = setting_values(config.run.policies[setting + 1]) | {"description": description}
    return reverse("policies:new_version", args=[config.policy], query=query)


def prefill_query(sweep: Sweep) -> str:
    """The query string that fills `SweepForm` with these settings."""
    config = sweep.config
    return urlencode(
        {
            "policy": config.policy,
            "baseline": "" if config.baseline == config.policy else config.baseline,
            **{
                _VALUES + axis.name: ", ".join(f"{value:.15g}" for value in axis.values)
                for axis in config.axes
            },
            **run_settings_of(sweep, config.run),
        }
    )
