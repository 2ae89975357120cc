from policies.serving.models import Decision, UserState
from policies.serving.rewards import reward
from policies.serving.wire import RewardRequest
from tests.harness.access import ANALYST, MAINTAINER, VIEWER, Route
from tests.harness.serving import reward_body, score_body


def state():
    reward("linucb-v1", RewardRequest(**reward_body()))
    return [UserState.objects.get().pk]


def decision():
    state()
    return [Decision.objects.get().pk]


def served(suffix, *args):
    return {
        f"serve:score{suffix}": Route.api(lambda: args, body=score_body(), post=ANALYST),
        f"serve:reward{suffix}": Route.api(lambda: args, body=reward_body(), post=ANALYST),
        f"serve:stats{suffix}": Route.api(lambda: [*args, "ada"], get=VIEWER),
    }


ROUTES = {
    "serving:users": Route(VIEWER),
    "serving:user": Route(VIEWER, state),
    "serving:reset": Route(MAINTAINER, state),
    "privacy:find": Route(MAINTAINER),
    "privacy:erase": Route(MAINTAINER),
    "privacy:confirm_state": Route(MAINTAINER, state),
    "privacy:confirm_decision": Route(MAINTAINER, decision),
    "api:served_user": Route.api(lambda: ["ada"], delete=MAINTAINER),
    "metrics:metrics": Route.api(get=VIEWER),
    "serving:log": Route(VIEWER),
    "serving:decision": Route(VIEWER, decision),
    **served("", "thompson-v1"),
    **served("_active"),
    **served("_egreedy-v1"),
    **served("_linucb-v1"),
    "api:served_decisions": Route.api(get=VIEWER),
    "api:served_decision": Route.api(decision, get=VIEWER),
    "api:user_states": Route.api(get=VIEWER),
    "api:user_state": Route.api(state, get=VIEWER),
    "api:reset_user_state": Route.api(state, post=MAINTAINER),
}
