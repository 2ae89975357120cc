"""The API's routes for trials. Whoever mounts them attaches authentication."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from ninja import Body, Query, Router

from oo_admin.api.conventions import Page, Refused, answer, errors, found
from oo_admin.api.keys import IdempotencyKey, keyed
from oo_admin.errors import InvalidInput, did_you_mean
from oo_admin.pages.access import requires
from oo_admin.pages.requests import user_of
from policies.models import PolicyVersion
from policies.selectors import all_names, version_named
from policies.serving.models import Trial
from simulations.trials import services
from simulations.trials.api_schemas import NewTrial, TrialQuery, TrialState
from simulations.trials.selectors import listed_trials
from simulations.trials.tables import TrialFilters

router = Router(tags=["Trials"])


@router.post("/trials", url_name="trials", response={201: TrialState} | errors(400, 403, 409, 413))
@requires("serving.add_trial")
def create_trial(request: HttpRequest, body: Body[NewTrial], key: IdempotencyKey = None) -> HttpResponse:
    """It is a 409 while another runs, except that a real trial stops a practice one.

    A repeated `Idempotency-Key` gives the trial that it first started.
    """
    with keyed(request, key, body) as once, _conflicts():
        trial = services.start_trial(
            _policy("challenger", body.challenger),
            user_of(request),
            fallback=None if body.fallback is None else _policy("fallback", body.fallback),
            key=once,
            **body.model_dump(exclude={"challenger", "fallback"}),
        )
    return answer(TrialState.of(trial, request), 201, {"Location": reverse("api:trial", args=[trial.pk])})


@router.get("/trials", url_name="trials", response={200: Page[TrialState]} | errors())
def list_trials(request: HttpRequest, query: Query[TrialQuery]) -> HttpResponse:
    """Newest first."""
    trials = listed_trials().filter(**query.model_dump(include={"status", "practice"}, exclude_none=True))
    return query.page(request, query.searched(trials, TrialFilters), TrialState.of)


@router.get("/trials/{int:id}", url_name="trial", response={200: TrialState} | errors(404))
def get_trial(request: HttpRequest, id: int) -> HttpResponse:
    """Poll it as often as you like: the interval holds at every look."""
    return answer(TrialState.of(_trial(id), request))


@router.post(
    "/trials/{int:id}/share", url_name="trial_share", response={200: TrialState} | errors(400, 403, 404, 409)
)
@requires("serving.change_trial")
def raise_trial_share(request: HttpRequest, id: int, body: Body[services.NewShare]) -> HttpResponse:
    """A share cannot be lowered. Repeating the request is no error. An ended trial gives a 409."""
    trial = _trial(id)
    with _conflicts():
        services.raise_share(trial, body.share, user_of(request))
    return answer(TrialState.of(trial, request))


@router.post(
    "/trials/{int:id}/stop", url_name="stop_trial", response={200: TrialState} | errors(403, 404, 409)
)
@requires("serving.change_trial")
def stop_trial(request: HttpRequest, id: int) -> HttpResponse:
    """Return everyone to the active policy. Stopping twice is no error. A promoted trial gives a 409."""
    trial = _trial(id)
    services.stop_trial(trial, user_of(request))
    if trial.status == Trial.Status.PROMOTED:
        raise Refused(409, f"This trial ended when {trial.challenger} was promoted. Roll that back instead.")
    return answer(TrialState.of(trial, request))


@contextmanager
def _conflicts() -> Iterator[None]:
    try:
        yield
    except services.WrongState as conflict:
        raise Refused(409, conflict.reasons) from None


def _trial(id: int) -> Trial:
    return found(listed_trials(), "trial", id)


def _policy(field: str, name: str) -> PolicyVersion:
    if version := version_named(name):
        return version
    raise InvalidInput({field: f"There is no policy named '{name}'.{did_you_mean(name, all_names())}"})
