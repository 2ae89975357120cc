"""A user's history: their rewards through `/serve/active`, which every policy that serves them learns.

A policy learns the reward for a decision of its own as that arrives, in `teach`. It learns the rewards for
other policies' decisions when it next serves the user, in `caught_up`. No reward can take both ways.
Locks are taken in one order: the user, the decision, the history, the state.
"""

from operator import attrgetter
from typing import Any, cast

from django.db import transaction
from django.utils import timezone

from oo_admin.statements import columns, fetch, instance_of
from policies.algorithms.catalog import PolicySpec
from policies.algorithms.installed import PluginError
from policies.models import PolicyVersion
from policies.serving import logged, one_user
from policies.serving.inputs import Inputs, needs_of
from policies.serving.memory import memories_at
from policies.serving.models import Decision, History, UserState

# The most rewards that one request catches up with. The next request goes on from there.
MAX_CATCH_UP = 1000
# One statement, so that `_store` notices any reset that the state does not show. It always has one row.
_HISTORY_AND_STATE = f"""
    SELECT history.id, history.length, history.forgotten, {columns(UserState)}
    FROM (SELECT 1) AS one
    LEFT JOIN serving_history AS history ON history.user_id = %s AND history.simulated = %s
    LEFT JOIN serving_userstate ON serving_userstate.policy_id = %s AND serving_userstate.user_id = %s
"""


class CatchUpFailed(PluginError):
    """A plug-in failed on a reward that is already in the history, so it may fail at every request."""


def why_no_catch_up(spec: PolicySpec) -> str | None:
    """Why users would start afresh under this policy, if they would."""
    if spec.is_local:
        return None
    return (
        f"{spec.name} is a remote policy, so it cannot learn from the rewards that users gave to other "
        "policies. Its service starts with what it already knows about each user, which may be nothing."
    )


def next_position(user_id: str, simulated: bool) -> int:
    """Call it in the transaction that stores the reward."""
    history, _ = History.objects.select_for_update().get_or_create(user_id=user_id, simulated=simulated)
    history.length += 1
    history.updated_at = timezone.now()
    history.save(update_fields=["length", "updated_at"])
    return history.length


def teach(decision: Decision, shown: Inputs, reward: float) -> None:
    """Teach the decision's own policy, in the transaction that stores the reward. Raises `PluginError`."""
    state = _locked_state(decision.policy, decision.user_id, decision.simulated)
    if decision.simulated and not state.simulated:
        return
    _learn(state, [(shown, reward)])
    if decision.history_position:
        state.holds_history = True
        if state.history_position == decision.history_position - 1:
            state.history_position += 1
    state.save()


def stored_state(version: PolicyVersion, user_id: str) -> UserState | None:
    return _read(version, user_id, False)[0]


def _read(version: PolicyVersion, user_id: str, simulated: bool) -> tuple[UserState | None, tuple[Any, ...]]:
    """The state, and the history's key, length and number forgotten."""
    (row,) = fetch(_HISTORY_AND_STATE, user_id, simulated, version.pk, user_id)
    state = None if row[3] is None else instance_of(UserState, row[3:])
    if state:
        state.policy = version
    return state, row[:3]


def caught_up(version: PolicyVersion, user_id: str, simulated: bool, *, store: bool) -> UserState:
    """The state, once it has learned what it missed. Call it outside a transaction.

    A reward that lacks a feature which the policy reads is counted as skipped. Raises `CatchUpFailed`.
    """
    state, (key, length, forgotten) = _read(version, user_id, simulated)
    if state is None or (state.simulated and not simulated):
        state = UserState(policy=version, user_id=user_id, simulated=simulated)
    if key is None or state.simulated != simulated:
        return state
    start = max(state.history_position, forgotten)
    if start >= length:
        return state

    history = History(key, user_id, simulated, length, forgotten)
    before = _progress(state)
    found = _rewards_after(start, history)
    end = cast(int, found[-1].history_position) if len(found) == MAX_CATCH_UP else history.length
    missed = {
        each.pk: (logged.rewarded_inputs(each), cast(float, each.reward))
        for each in found
        if each.policy_id != version.pk
    }
    if missed and version.spec.remembered:
        memories = memories_at(user_id, simulated, missed)
        # One without a memory has just been pruned or erased.
        missed = {
            key: (memories[key].given_to(version.spec, shown), value)
            for key, (shown, value) in missed.items()
            if key in memories
        }
    needs = needs_of(version.spec)
    rewards = [(shown, value) for shown, value in missed.values() if not shown.misfits(needs, version.name)]
    state.skipped += len(missed) - len(rewards)
    if rewards:
        try:
            _learn(state, rewards)
        except PluginError as error:
            raise CatchUpFailed(f"It could not learn this user's history. {error}") from error
    state.history_position, state.holds_history = end, True
    if store:
        _store(state, before, history)
    return state


def _rewards_after(start: int, history: History) -> list[Decision]:
    """The next `MAX_CATCH_UP`, in the history's order."""
    rewards = Decision.objects.filter(
        user_id=history.user_id,
        simulated=history.simulated,
        history_position__range=(start + 1, history.length),
    )
    if (n_missed := history.length - start) > MAX_CATCH_UP:
        # Retention leaves gaps among the positions, which must not use up the request's share.
        return list(rewards.order_by("history_position")[:MAX_CATCH_UP])
    # Positions have no index. From the newest decision back, the search ends once it has them all.
    return sorted(rewards.order_by("-pk")[:n_missed], key=attrgetter("history_position"))


@transaction.atomic
def _store(state: UserState, before: tuple[int, int, bool], history: History) -> None:
    """Unless a reward, a reset or another request came first. The next request then does what is left."""
    if not History.objects.select_for_update().filter(pk=history.pk, forgotten=history.forgotten).first():
        return
    stored = _locked_state(state.policy, state.user_id, state.simulated)
    if _progress(stored) == before:
        state.pk = stored.pk
        state.save()


def _progress(state: UserState) -> tuple[int, int, bool]:
    return state.pulls, state.history_position, state.simulated


def _locked_state(version: PolicyVersion, user_id: str, simulated: bool) -> UserState:
    state, _ = UserState.objects.select_for_update().get_or_create(
        policy=version, user_id=user_id, defaults={"simulated": simulated}
    )
    if state.simulated and not simulated:
        # A real user has the id of a simulated one, and inherits nothing from them.
        return UserState(pk=state.pk, policy=version, user_id=user_id)
    state.policy = version
    return state


def _learn(state: UserState, rewards: list[tuple[Inputs, float]]) -> None:
    state.arrays = one_user.learn(state.policy.spec, bytes(state.arrays), rewards)
    state.pulls += len(rewards)
    state.cumulative_reward += sum(reward for _, reward in rewards)
    state.updated_at = timezone.now()
