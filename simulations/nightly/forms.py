from collections.abc import Callable
from datetime import datetime
from itertools import islice
from typing import Any, cast
from zoneinfo import ZoneInfo

from django import forms
from django.forms.models import model_to_dict
from django.utils import timezone

from oo_admin.alerts.addresses import check_url
from oo_admin.alerts.models import host_of
from oo_admin.encryption.keys import Unreadable, cannot_decrypt
from oo_admin.errors import InvalidInput
from oo_admin.pages.forms import refusals_on
from simulations.nightly import requests, slots
from simulations.nightly.models import Schedule
from simulations.nightly.retraining import DAYS
from simulations.nightly.tuning import tunable_families
from simulations.runs.forms import challenger_choices
from simulations.runs.world_forms import RunSettingsForm

_FIRINGS_SHOWN = 5


def _parsed(parse: Callable[[str], str], text: str) -> str:
    try:
        return parse(text)
    except InvalidInput as refusal:
        raise forms.ValidationError(list(refusal.problems.values())) from None


class TimingForm(forms.Form):
    cron = forms.CharField(
        label="Time or cron expression",
        max_length=requests.MAX_CRON,
        help_text="02:00 is every day at two. 30 6 * * 1-5 is weekdays at half past six.",
    )
    time_zone = forms.CharField(max_length=64, widget=forms.TextInput(attrs={"list": "zones"}))

    def clean_cron(self) -> str:
        return _parsed(slots.parse_cron, self.cleaned_data["cron"])

    def clean_time_zone(self) -> str:
        return _parsed(slots.parse_zone, self.cleaned_data["time_zone"])

    def next_firings(self) -> list[datetime]:
        zone = ZoneInfo(self.cleaned_data["time_zone"])
        coming = slots.slots_after(self.cleaned_data["cron"], zone, timezone.now())
        return [slot.astimezone(zone) for slot in islice(coming, _FIRINGS_SHOWN)]


class ScheduleForm(RunSettingsForm, TimingForm):
    # The audit log lists changes in this order.
    field_order = (
        "cron",
        "time_zone",
        "name",
        "challengers",
        "tuned",
        "retrained",
        "scenario",
        "n_users",
        "n_rounds",
        "history_rounds",
    )

    repeats_work = False
    # Each night has its own.
    seed = None  # type: ignore[assignment]
    name = forms.CharField(max_length=requests.MAX_NAME)
    challengers = forms.MultipleChoiceField(
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Tick none for every local policy, including those made later.",
    )
    tuned = forms.MultipleChoiceField(
        label="Policies to tune",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Each night looks for rules that improve the newest version, and stages those that pass.",
    )
    retrained = forms.CharField(
        label="Policy to retrain",
        required=False,
        help_text=f"A trained policy’s name, or a new one. Each night trains on the last {DAYS} days of "
        "served decisions, and registers a version only if it beats the active policy on held-out users.",
    )
    nights_to_recommend = forms.IntegerField(
        label="Nights before recommending",
        min_value=1,
        max_value=requests.MAX_NIGHTS_TO_RECOMMEND,
        help_text="Promotion is recommended after this many better nights in a row with no persona harmed.",
    )
    ping_url = forms.CharField(
        label="Ping URL",
        max_length=requests.MAX_PING_URL,
        required=False,
        help_text="Optional. Called after each good night, so that an outside monitor notices silence.",
    )

    def __init__(self, data: Any, schedule: Schedule) -> None:
        super().__init__(data, initial=model_to_dict(schedule) | {"cron": slots.as_typed(schedule.cron)})
        self.schedule = schedule
        # The URL is a secret. This stands in for it, and keeps it if it comes back unchanged.
        self._hidden_ping = f"{host_of(schedule.ping_url)} (the rest is hidden)"
        self.initial = {**self.initial, "ping_url": schedule.ping_url and self._hidden_ping}
        if isinstance(schedule.ping_url, Unreadable):
            self.fields["ping_url"].help_text = cannot_decrypt("The stored URL")
        offered = dict(challenger_choices())
        # Left off the form, an archived challenger would be dropped without a word.
        gone = {name: f"{name} (not available)" for name in schedule.challengers if name not in offered}
        self.fields["challengers"].choices = [*gone.items(), *offered.items()]  # type: ignore[attr-defined]
        families = {family: f"{family} (not available)" for family in schedule.tuned} | tunable_families()
        self.fields["tuned"].choices = list(families.items())  # type: ignore[attr-defined]

    def clean_ping_url(self) -> str:
        url = self.cleaned_data["ping_url"]
        if url == self._hidden_ping:
            return cast(str, self.schedule.ping_url)
        return _parsed(check_url, url) if url else ""

    def clean_retrained(self) -> str:
        return _parsed(requests.check_retrained, self.cleaned_data["retrained"])

    def clean(self) -> None:
        if self.errors:
            return
        with refusals_on(self, policies="challengers"):
            requests.check_can_run(Schedule(**self.cleaned_data))
