"""What the API's routes for schedules take."""

from collections.abc import Callable
from copy import copy
from typing import Any

from pydantic import ConfigDict, Field, ValidationInfo, field_validator

from oo_admin.alerts.addresses import check_url
from oo_admin.api.bodies import Secret, StrictBody
from oo_admin.api.refusals import renaming
from oo_admin.errors import InvalidInput
from simulations.nightly import requests, slots
from simulations.nightly.models import Schedule
from simulations.runs.choices import no_such_policy, policy_named

_READERS: dict[str, Callable[[str], str]] = {
    "cron": slots.parse_cron,
    "time_zone": slots.parse_zone,
    "retrained": requests.check_retrained,
    "ping_url": lambda url: url and check_url(url),
}


def _default(field: str) -> Any:
    return getattr(Schedule(), field)


class ScheduleChanges(StrictBody):
    model_config = ConfigDict(json_schema_extra={"example": {"cron": "03:30"}})

    # The audit log lists changes in this order.
    cron: str = Field(
        default=_default("cron"), max_length=requests.MAX_CRON, description="A time of day, or five fields."
    )
    time_zone: str = _default("time_zone")
    name: str = Field(default="", min_length=1, max_length=requests.MAX_NAME)
    challengers: list[str] = Field(default=[], description="None means every local policy, now and later.")
    tuned: list[str] = Field(default=[], description="Families, of which each night tunes the newest.")
    retrained: str = Field(default="", description="A trained policy's name, or a new one.")
    scenario: str = _default("scenario")
    n_users: int = _default("n_users")
    n_rounds: int = _default("n_rounds")
    history_rounds: int = _default("history_rounds")
    tasks_per_round: int = _default("tasks_per_round")
    min_effect: float = _default("min_effect")
    nights_to_recommend: int = Field(
        default=_default("nights_to_recommend"), ge=1, le=requests.MAX_NIGHTS_TO_RECOMMEND
    )
    ping_url: Secret = Field(
        default="", max_length=requests.MAX_PING_URL, description="Only its host is ever given back."
    )

    @field_validator(*_READERS)
    @classmethod
    def _read(cls, text: str, info: ValidationInfo) -> str:
        try:
            return _READERS[str(info.field_name)](text)
        except InvalidInput as refusal:
            raise ValueError(refusal.reasons) from None

    @field_validator("challengers", "tuned")
    @classmethod
    def _once_each(cls, names: list[str]) -> list[str]:
        return list(dict.fromkeys(names))

    def fields_for(self, schedule: Schedule) -> dict[str, Any]:
        """What to save: every field of a new schedule, or those that were sent. Raises `InvalidInput`."""
        if unknown := [name for name in self.challengers if policy_named(name) is None]:
            raise InvalidInput({"challengers": no_such_policy(unknown[0])})
        fields = {name: value for name, value in self if not schedule.pk or name in self.model_fields_set}
        wanted = copy(schedule)
        for name, value in fields.items():
            setattr(wanted, name, value)
        with renaming("policies", "challengers"):
            requests.check_can_run(wanted)
        return fields


class NewSchedule(ScheduleChanges):
    model_config = ConfigDict(json_schema_extra={"example": {"name": "Every night", "cron": "02:00"}})

    name: str = Field(min_length=1, max_length=requests.MAX_NAME)
