"""The routes under /serve. Whoever mounts them attaches authentication."""

from django.http import HttpRequest, HttpResponse
from django.http.request import HttpHeaders
from django.urls import register_converter
from django.urls.converters import PathConverter
from ninja import Body, Router

from oo_admin.api.conventions import Refused, answer
from oo_admin.errors import InvalidInput
from oo_admin.pages.access import requires
from policies.serving import rewards, selectors, services, user_stats
from policies.serving.remote_calls import FORWARDED_BY, console_mark
from policies.serving.routing import route_of
from policies.serving.selectors import SIMULATED_PREFIX
from policies.serving.wire import Id, RewardRequest, ScoreRequest


class AnyText(PathConverter):
    """`path` stops at a line break, which a user's id may hold."""

    regex = r"[\s\S]+"


register_converter(AnyText, "any_text")
router = Router()


@router.post("/policies/{name}/score", url_name="score")
@requires("serving.add_decision")
def score(request: HttpRequest, name: str, body: Body[ScoreRequest]) -> HttpResponse:
    _refuse_a_loop(request, name, body.user_id)
    simulated = _is_simulated(request, body.user_id)
    return answer(services.score(name, body, simulated=simulated, came_back=_came_back(request)))


@router.post("/policies/{name}/reward", url_name="reward")
@requires("serving.add_decision")
def reward(request: HttpRequest, name: str, body: Body[RewardRequest]) -> HttpResponse:
    _refuse_a_loop(request, name, body.user_id)
    key = _header(request, "Idempotency-Key")
    simulated = _is_simulated(request, body.user_id)
    return answer(rewards.reward(name, body, key=key, simulated=simulated, came_back=_came_back(request)))


@router.get("/policies/{name}/stats/{any_text:user_id}", url_name="stats")
def stats(request: HttpRequest, name: str, user_id: Id) -> HttpResponse:
    _refuse_a_loop(request, name, user_id)
    return answer(user_stats.stats(name, user_id, marked_simulated=_is_marked(request)))


def _header(request: HttpRequest, name: str) -> str:
    """`request.headers` would first rename every header."""
    return str(request.META.get(HttpHeaders.to_wsgi_name(name), ""))


def _refuse_a_loop(request: HttpRequest, name: str, user_id: str) -> None:
    """What a console has forwarded is never forwarded again, and never comes back to its own `active`."""
    if name != selectors.ACTIVE or not (sender := _header(request, FORWARDED_BY)):
        return
    if sender == console_mark() or not route_of(user_id, _is_marked(request)).policy.spec.is_local:
        raise Refused(508, "A remote policy's URL leads to /serve/active, which would forward to it again.")


def _came_back(request: HttpRequest) -> bool:
    return (sender := _header(request, FORWARDED_BY)) != "" and sender == console_mark()


def _is_marked(request: HttpRequest) -> bool:
    return _header(request, "X-OO-Simulated") == "1"


def _is_simulated(request: HttpRequest, user_id: str) -> bool:
    simulated = _is_marked(request)
    if simulated and not user_id.startswith(SIMULATED_PREFIX):
        reason = f"Must begin with '{SIMULATED_PREFIX}' under X-OO-Simulated, so that no real user is taught."
        raise InvalidInput({"user_id": reason})
    return simulated


def _add_fixed_paths(name: str, prefix: str = "", suffix: str = "") -> None:
    @router.post(f"{prefix}/score{suffix}", url_name=f"score_{name}")
    def fixed_score(request: HttpRequest, body: Body[ScoreRequest]) -> HttpResponse:
        return score(request, name, body)

    @router.post(f"{prefix}/reward{suffix}", url_name=f"reward_{name}")
    def fixed_reward(request: HttpRequest, body: Body[RewardRequest]) -> HttpResponse:
        return reward(request, name, body)

    @router.get(f"{prefix}/stats{suffix}/{{any_text:user_id}}", url_name=f"stats_{name}")
    def fixed_stats(request: HttpRequest, user_id: Id) -> HttpResponse:
        return stats(request, name, user_id)


_add_fixed_paths(selectors.ACTIVE, prefix="/active")
# Before linucb-v1, whose path for stats would take "egreedy/" as the start of a user's id.
_add_fixed_paths("egreedy-v1", suffix="/egreedy")
_add_fixed_paths("linucb-v1")
