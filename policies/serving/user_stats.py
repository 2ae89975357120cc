"""The answer to stats. It writes nothing."""

from policies.models import PolicyVersion
from policies.serving import history, one_user, remote_calls
from policies.serving.models import History, UserState
from policies.serving.routing import route_of
from policies.serving.selectors import ACTIVE, SIMULATED_PREFIX, served_version
from policies.serving.wire import Stats


def stats(name: str, user_id: str, *, marked_simulated: bool = False) -> Stats:
    """`name` is a policy's, or `ACTIVE`, for the state that the user's next score would use."""
    if name != ACTIVE:
        named = served_version(name)
        return _of_state(history.stored_state(named, user_id) or UserState(policy=named))
    simulated = _is_simulated(user_id, marked_simulated)

    def stats_of(version: PolicyVersion) -> Stats:
        if version.spec.is_local:
            return _of_state(history.caught_up(version, user_id, simulated, store=False))
        return remote_calls.stats(version, user_id, simulated)

    answer = route_of(user_id, simulated).ask(stats_of)
    if answer.fallback_for:
        answer.value.fallback_for, answer.value.failure = answer.fallback_for.name, answer.failure
    return answer.value


def _is_simulated(user_id: str, marked: bool) -> bool:
    """Reading needs no mark: a user whose every reward was simulated is simulated."""
    kinds = History.objects.filter(user_id=user_id).values_list("simulated", flat=True)
    return user_id.startswith(SIMULATED_PREFIX) and (marked or list(kinds) == [True])


def _of_state(state: UserState) -> Stats:
    return Stats(
        pulls=state.pulls,
        cumulative_reward=state.cumulative_reward,
        estimated_mean=state.mean_reward or 0,
        last_updated=state.updated_at if state.pulls else None,
        theta=one_user.weights(state.policy.spec, bytes(state.arrays)),
        policy=state.policy.name,
        skipped=state.skipped or None,
    )
