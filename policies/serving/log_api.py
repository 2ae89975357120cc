"""The API's routes for what was served: the decision log, and what policies have learned about users."""

from django.http import HttpRequest, HttpResponse
from ninja import Query, Router

from oo_admin.api.conventions import LongPage, answer, errors, found
from oo_admin.pages.access import requires
from oo_admin.pages.requests import user_of
from policies.serving import log_schemas as schemas
from policies.serving.models import Decision, UserState
from policies.serving.services import also_reset, reset_user

router = Router()

_DECISIONS = Decision.objects.select_related("policy", "fallback_for")
_STATES = UserState.objects.select_related("policy")
_OF_DECISIONS, _OF_USERS = ["Served decisions"], ["Served users"]


@router.get(
    "/served-decisions",
    url_name="served_decisions",
    response={200: LongPage[schemas.ServedDecision]} | errors(),
    tags=_OF_DECISIONS,
)
def list_served_decisions(request: HttpRequest, query: Query[schemas.DecisionPageQuery]) -> HttpResponse:
    """Newest first. Under traffic, pages overlap: export the decisions to get each once."""
    return query.page(request, query.matching(_DECISIONS.all()), schemas.ServedDecision.of)


@router.get(
    "/served-decisions/{int:id}",
    url_name="served_decision",
    response={200: schemas.ServedDecision} | errors(404),
    tags=_OF_DECISIONS,
)
def get_served_decision(request: HttpRequest, id: int) -> HttpResponse:
    return answer(schemas.ServedDecision.of(found(_DECISIONS, "decision", id), request))


@router.get(
    "/user-states",
    url_name="user_states",
    response={200: LongPage[schemas.ListedUserState]} | errors(),
    tags=_OF_USERS,
)
def list_user_states(request: HttpRequest, query: Query[schemas.UserStateQuery]) -> HttpResponse:
    """One for each served user and each policy that they have rewarded. The latest change comes first."""
    return query.page(request, query.matching(_STATES.defer("arrays")), schemas.ListedUserState.of)


@router.get(
    "/user-states/{int:id}",
    url_name="user_state",
    response={200: schemas.WholeUserState} | errors(404),
    tags=_OF_USERS,
)
def get_user_state(request: HttpRequest, id: int) -> HttpResponse:
    return answer(schemas.WholeUserState.of(_state(id), request))


@router.post(
    "/user-states/{int:id}/reset",
    url_name="reset_user_state",
    response={200: schemas.ResetUserState} | errors(403, 404),
    tags=_OF_USERS,
)
@requires("serving.change_userstate")
def reset_user_state(request: HttpRequest, id: int) -> HttpResponse:
    """The policy treats the user as new. Their decisions stay in the log."""
    state = _state(id)
    others = also_reset(state)
    reset_user(state, user_of(request))
    return answer(schemas.ResetUserState.of(_state(id), request, also_reset=others))


def _state(id: int) -> UserState:
    return found(_STATES, "user state", id)
