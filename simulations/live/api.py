"""The API's routes for live figures. Whoever mounts them attaches authentication."""

from datetime import date, datetime

from django.http import HttpRequest, HttpResponse
from ninja import Body, Query, Router
from pydantic import BaseModel, Field

from oo_admin.api.conventions import QueryParameters, answer, errors
from oo_admin.pages.access import requires
from oo_admin.pages.requests import user_of
from oo_admin.record import Record
from simulations.live.models import SilenceAlert
from simulations.live.records import LiveReport
from simulations.live.report import DEFAULT_DAYS, live_report
from simulations.live.silence import last_reward_at, set_silence_alert

router = Router(tags=["Live"])


class Selection(QueryParameters):
    start: date | None = Field(default=None, description=f"By default the range has {DEFAULT_DAYS} days.")
    end: date | None = Field(default=None, description="The last day, in UTC. By default, today.")
    simulated: bool = Field(default=False, description="Simulated users instead of real ones.")
    by_name: bool = Field(default=False, description="Requests to a policy's name instead of /serve/active.")


class SilenceSetting(Record):
    minutes: int | None = Field(strict=True, description="How long a silence may last. Null turns it off.")


class SilenceState(BaseModel):
    minutes: int | None = Field(description="Null while the alert is off.")
    last_reward_at: datetime | None
    silent_since: datetime | None = Field(
        description="Null unless a silence was announced and has not ended."
    )


@router.get("/live", url_name="live", response={200: LiveReport} | errors())
def get_live(request: HttpRequest, query: Query[Selection]) -> HttpResponse:
    """What was served, by day and policy."""
    return answer(live_report(**query.model_dump()))


@router.get("/live/alert", url_name="live_alert", response={200: SilenceState} | errors())
def get_silence_alert(request: HttpRequest) -> HttpResponse:
    """The alert for when real users' rewards stop arriving at /serve/active."""
    alert = SilenceAlert.objects.first()
    return answer(
        SilenceState(
            minutes=alert.minutes if alert else None,
            last_reward_at=last_reward_at(),
            silent_since=alert.silent_since if alert else None,
        )
    )


@router.put("/live/alert", url_name="live_alert", response={200: SilenceState} | errors(400, 403, 413))
@requires("live.change_silencealert")
def replace_silence_alert(request: HttpRequest, body: Body[SilenceSetting]) -> HttpResponse:
    set_silence_alert(body.minutes, user_of(request))
    return get_silence_alert(request)
