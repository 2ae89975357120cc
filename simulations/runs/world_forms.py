"""The fields that every form which starts simulated work shares. `runs/world.html` lays them out."""

from typing import Any

from django import forms

from oo_admin.pages.forms import described_choice
from policies.serving.selectors import typical_tips
from simulations.records.config import RunConfig
from simulations.records.scenario import Scenario
from simulations.runs import requests
from simulations.runs.earlier_scenario import Work, earlier_scenario, scenario_choice
from simulations.runs.presets import STANDARD
from simulations.scenarios.selectors import all_scenarios

_DEFAULTS = requests.RunRequest()
# The World card shows, in this order, those that its form has.
_SIZES = ("n_users", "n_rounds", "history_rounds", "tasks_per_round", "seed")


def _scenarios() -> list[tuple[str, str]]:
    return [described_choice(name, scenario.description) for name, scenario in all_scenarios().items()]


class WorldForm(forms.Form):
    """What runs, sweeps, schedules, evaluations and tuning cycles all ask for."""

    scenario = forms.ChoiceField(choices=_scenarios, initial=_DEFAULTS.scenario, widget=forms.RadioSelect)
    tasks_per_round = forms.IntegerField(
        initial=_DEFAULTS.tasks_per_round,
        help_text=f"To pick from, 1 to {requests.MAX_TASKS_PER_ROUND}. A catalogue or backlog offers all.",
    )

    # Whether `scenario` may be the copy that earlier work froze. It is then cleaned to a whole `Scenario`.
    repeats_work = True

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        choice = str(self["scenario"].value())
        self._earlier = {}
        if self.repeats_work and (scenario := earlier_scenario(choice)):
            self._earlier[choice] = scenario
            _, label = described_choice(
                f"{scenario.name}, as it was", "The copy that was used then. No scenario is the same today."
            )
            self.fields["scenario"].choices = [(choice, label), *_scenarios()]  # type: ignore[attr-defined]

    def clean_scenario(self) -> str | Scenario:
        choice: str = self.cleaned_data["scenario"]
        return self._earlier.get(choice, choice)

    def size_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in _SIZES if name in self.fields]


class RunSettingsForm(WorldForm):
    """What runs, sweeps and schedules ask for. Each field has its name in `RunRequest` and `RunConfig`."""

    n_users = forms.IntegerField(
        label="Users", initial=STANDARD.n_users, help_text=f"1 to {requests.MAX_USERS:,}."
    )
    n_rounds = forms.IntegerField(
        label="Rounds", initial=STANDARD.n_rounds, help_text=f"Tips per user, 1 to {requests.MAX_ROUNDS:,}."
    )
    history_rounds = forms.IntegerField(
        initial=_DEFAULTS.history_rounds,
        required=False,
        help_text="Tips from the baseline first, which the challengers learn from. 0 asks about new users.",
    )
    seed = forms.IntegerField(initial=_DEFAULTS.seed, help_text="The same seed gives the same world.")
    min_effect = forms.FloatField(
        label="Smallest effect worth having",
        initial=_DEFAULTS.min_effect,
        help_text="In reward per tip. Policies that surely differ by less are called equivalent.",
    )

    def clean_history_rounds(self) -> int:
        return self.cleaned_data["history_rounds"] or 0

    def suggested_rounds(self) -> int | None:
        """For the history and for the rounds alike: as many tips as a typical served user has."""
        tips = typical_tips()
        return min(tips, requests.MAX_ROUNDS) if tips else None

    def run_settings(self) -> dict[str, Any]:
        """Those that are valid, for `freeze`."""
        return {name: value for name, value in self.cleaned_data.items() if name in _RUN_SETTINGS}


_RUN_SETTINGS = set(RunSettingsForm.base_fields)


def run_settings_of(work: Work, config: RunConfig) -> dict[str, Any]:
    """What fills a `RunSettingsForm` with these settings."""
    return {"scenario": scenario_choice(work), **config.model_dump(include=_RUN_SETTINGS - {"scenario"})}
