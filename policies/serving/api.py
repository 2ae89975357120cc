"""The routes under /serve. Whoever mounts them attaches authentication."""

from django.http import HttpRequest, HttpResponse
from django.urls import register_converter
from django.urls.converters import PathConverter
from ninja import Body, Router

from oo_admin.api.conventions import answer
from oo_admin.errors import InvalidInput
from oo_admin.pages.access import requires
from policies.serving import rewards, selectors, services
from policies.serving.wire import Id, RewardRequest, ScoreRequest

SIMULATED_PREFIX = "sim-"


class AnyText(PathConverter):
    """`path` stops at a line break, which a user's id may hold."""

    regex = r"[\s\S]+"


register_converter(AnyText, "any_text")
router = Router()


@router.post("/policies/{name}/score", url_name="score")
@requires("serving.add_decision")
def score(request: HttpRequest, name: str, body: Body[ScoreRequest]) -> HttpResponse:
    return answer(services.score(name, body, simulated=_is_simulated(request, body.user_id)))


@router.post("/policies/{name}/reward", url_name="reward")
@requires("serving.add_decision")
def reward(request: HttpRequest, name: str, body: Body[RewardRequest]) -> HttpResponse:
    key = request.headers.get("Idempotency-Key", "")
    return answer(rewards.reward(name, body, key=key, simulated=_is_simulated(request, body.user_id)))


@router.get("/policies/{name}/stats/{any_text:user_id}", url_name="stats")
def stats(request: HttpRequest, name: str, user_id: Id) -> HttpResponse:
    return answer(selectors.stats(name, user_id))


def _is_simulated(request: HttpRequest, user_id: str) -> bool:
    simulated = request.headers.get("X-OO-Simulated") == "1"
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
