"""The API's routes for schedules and their nights."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from ninja import Body, Query, Router

from oo_admin.api.conventions import Page, Paging, Refused, answer, errors, found
from oo_admin.api.keys import IdempotencyKey, keyed, made_once
from oo_admin.pages.access import requires
from oo_admin.pages.requests import user_of
from simulations.nightly import nights, services
from simulations.nightly.api_bodies import NewSchedule, ScheduleChanges
from simulations.nightly.api_schemas import NightQuery, NightState, ScheduleState
from simulations.nightly.models import Night, Schedule

router = Router(tags=["Schedules and nights"])

ONE = "/schedules/{int:id}"


@router.post("/schedules", url_name="schedules", response={201: ScheduleState} | errors(400, 403, 409, 413))
@requires("nightly.add_schedule")
def create_schedule(
    request: HttpRequest, body: Body[NewSchedule], key: IdempotencyKey = None
) -> HttpResponse:
    """It is refused unless a night could start now with these settings."""

    def make() -> Schedule:
        return services.save_schedule(Schedule(), body.fields_for(Schedule()), user_of(request))

    schedule = made_once(request, key, body, Schedule, make)
    location = {"Location": reverse("api:schedule", args=[schedule.pk])}
    return answer(ScheduleState.of(schedule, request), 201, location)


@router.get("/schedules", url_name="schedules", response={200: Page[ScheduleState]} | errors())
def list_schedules(request: HttpRequest, query: Query[Paging]) -> HttpResponse:
    """By name, with the paused ones last."""
    return query.page(request, Schedule.objects.order_by("paused", "name"), ScheduleState.of)


@router.get(ONE, url_name="schedule", response={200: ScheduleState} | errors(404))
def get_schedule(request: HttpRequest, id: int) -> HttpResponse:
    """Its settings, and when it is next due."""
    return answer(ScheduleState.of(_schedule(id), request))


@router.patch(ONE, url_name="schedule", response={200: ScheduleState} | errors(400, 403, 404, 413))
@requires("nightly.change_schedule")
def change_schedule(request: HttpRequest, id: int, body: Body[ScheduleChanges]) -> HttpResponse:
    """A field that is left out keeps its value, and does not take the default."""
    schedule = _schedule(id)
    with _conflicts(id):
        services.save_schedule(schedule, body.fields_for(schedule), user_of(request))
    return answer(ScheduleState.of(schedule, request))


@router.delete(ONE, url_name="schedule", response={204: None} | errors(403, 404, 409))
@requires("nightly.delete_schedule")
def delete_schedule(request: HttpRequest, id: int) -> HttpResponse:
    """Its nights go with it, and their runs stay. It is a 409 while a night is under way."""
    with _conflicts(id):
        services.delete_schedule(_schedule(id), user_of(request))
    return HttpResponse(status=204)


@router.post(f"{ONE}/pause", url_name="pause_schedule", response={200: ScheduleState} | errors(403, 404))
@requires("nightly.change_schedule")
def pause_schedule(request: HttpRequest, id: int) -> HttpResponse:
    """Pausing twice is no error."""
    return _set_paused(request, id, True)


@router.post(f"{ONE}/resume", url_name="resume_schedule", response={200: ScheduleState} | errors(403, 404))
@requires("nightly.change_schedule")
def resume_schedule(request: HttpRequest, id: int) -> HttpResponse:
    """It goes on from the next slot."""
    return _set_paused(request, id, False)


@router.post(f"{ONE}/nights", url_name="run_night", response={201: NightState} | errors(403, 404, 409))
@requires("nightly.add_night")
def run_night(request: HttpRequest, id: int, key: IdempotencyKey = None) -> HttpResponse:
    """Start an extra night now. It is a 409 while another of the schedule is under way."""
    with keyed(request, key) as once, _conflicts(id):
        night = nights.run_now(_schedule(id), user_of(request), once)
    return answer(NightState.of(night, request), 201, {"Location": reverse("api:night", args=[night.pk])})


@router.get("/nights", url_name="nights", response={200: Page[NightState]} | errors())
def list_nights(request: HttpRequest, query: Query[NightQuery]) -> HttpResponse:
    """The latest slot first."""
    exact = query.model_dump(include={"schedule_id", "status"}, exclude_none=True)
    return query.page(request, _nights().filter(**exact), NightState.of)


@router.get("/nights/{int:id}", url_name="night", response={200: NightState} | errors(404))
def get_night(request: HttpRequest, id: int) -> HttpResponse:
    """Poll this until `closed_at` is set."""
    return answer(NightState.of(found(_nights(), "night", id), request))


@router.post(
    "/nights/{int:id}/retry", url_name="retry_night", response={200: NightState} | errors(403, 404, 409)
)
@requires("nightly.add_night")
def retry_night(request: HttpRequest, id: int) -> HttpResponse:
    """Go on with a failed night or run a missed one, as the schedule now stands. Any other gives a 409."""
    night = found(_nights(), "night", id)
    with _conflicts(night.schedule_id):
        if not nights.retry_night(night, user_of(request)):
            raise Refused(409, f"The night's status is '{night.status}', so there is nothing to retry.")
    return answer(NightState.of(night, request))


def _schedule(id: int) -> Schedule:
    return found(Schedule.objects.all(), "schedule", id)


def _nights() -> QuerySet[Night]:
    return (
        Night.objects.select_related("schedule", "run").prefetch_related("tunings").order_by("-slot", "-pk")
    )


def _set_paused(request: HttpRequest, id: int, paused: bool) -> HttpResponse:
    with _conflicts(id):
        schedule = services.save_schedule(_schedule(id), {"paused": paused}, user_of(request))
    return answer(ScheduleState.of(schedule, request))


@contextmanager
def _conflicts(id: int) -> Iterator[None]:
    try:
        yield
    except nights.Busy as busy:
        raise Refused(409, str(busy)) from None
    except Schedule.DoesNotExist:
        raise Refused(404, f"Schedule {id} has just been deleted.", "id") from None
