"""Scoring, resetting a user, and dropping what simulations left. `name` is a policy's, or `ACTIVE`."""

import time
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from oo_admin import audit
from oo_admin.statements import insert
from oo_admin.write_lock import giving_way
from policies.models import PolicyVersion
from policies.serving import history, logged, one_user, remote_calls
from policies.serving.memory import Memory, memory_now, needs_memory
from policies.serving.models import Decision, History, UserState, simulated_is
from policies.serving.routing import Arm, Route, route_of
from policies.serving.selectors import ACTIVE, served_version
from policies.serving.user_lock import lock_user
from policies.serving.wire import Scored, ScoreRequest

KEEP_SIMULATED = timedelta(days=1)
_DROPPED_AT_ONCE = 100
_SECONDS_TO_DROP = 0.5


def score(name: str, request: ScoreRequest, *, simulated: bool = False, came_back: bool = False) -> Scored:
    user_id, via_active = request.user_id, name == ACTIVE
    route = route_of(user_id, simulated) if via_active else Route(Arm(served_version(name)))
    inputs = request.inputs()
    if misfits := route.control.misfits(inputs):
        raise request.refusal(misfits)
    route = route.taken_by(inputs)

    memory: Memory | None = None

    def choose(version: PolicyVersion) -> one_user.UserChoice:
        nonlocal memory
        if memory is None and needs_memory(version.spec):
            memory = memory_now(user_id, simulated, inputs.tasks)
        given = memory.given_to(version.spec, inputs) if memory else inputs
        if not version.spec.is_local:
            return remote_calls.choose(version, request, given, simulated)
        state = (
            history.caught_up(version, user_id, simulated, store=True)
            if via_active
            else history.stored_state(version, user_id)
        )
        return one_user.choose(version.spec, bytes(state.arrays) if state else b"", given)

    began = time.perf_counter()
    answer = route.ask(choose)
    pick = answer.value
    tip_id = request.candidates[pick.position].id
    decision_id = insert(
        Decision,
        policy_id=answer.policy.pk,
        user_id=user_id,
        simulated=simulated,
        via_active=via_active,
        **logged.decision_fields(inputs, answer.policy.spec.features, route.lacking),
        memory=memory.stored() if memory else None,
        came_back=came_back or None,
        tip_id=tip_id,
        score=pick.score,
        propensity=pick.propensity,
        latency_ms=(time.perf_counter() - began) * 1000,
        fallback_for_id=answer.fallback_for and answer.fallback_for.pk,
        failure=answer.failure,
        trial_id=route.trial_id,
        in_challenger_arm=route.in_challenger_arm,
    )
    return Scored(
        tip_id=tip_id,
        score=pick.score,
        policy=answer.policy.name,
        propensity=pick.propensity,
        decision_id=decision_id,
        fallback_for=answer.fallback_for.name if answer.fallback_for else None,
        failure=answer.failure or None,
    )


def reset_together(state: UserState) -> QuerySet[UserState]:
    """The states that a reset of this one empties: all that hold the user's history, if it does."""
    if not state.holds_history:
        return UserState.objects.filter(pk=state.pk)
    return UserState.objects.filter(user_id=state.user_id, simulated=state.simulated, holds_history=True)


def also_reset(state: UserState) -> list[str]:
    """The names of the other policies that a reset of this state makes forget the user."""
    together = reset_together(state).exclude(pk=state.pk).order_by("policy__name")
    return list(together.values_list("policy__name", flat=True))


@transaction.atomic
def reset_user(state: UserState, by: User) -> None:
    """The policy forgets the user, and cannot learn the same again from their history. The log stays."""
    lock_user(state.user_id)
    if not UserState.objects.filter(pk=state.pk).exists():
        return
    past, _ = History.objects.select_for_update().get_or_create(
        user_id=state.user_id, simulated=state.simulated
    )
    state.refresh_from_db()
    if state.holds_history:
        past.forgotten = past.length
        past.save(update_fields=["forgotten"])
    # Emptied and not deleted, so that a reward which is waiting for the row still finds it.
    for each in reset_together(state).filter(pulls__gt=0).select_for_update().order_by("pk"):
        audit.record(by, each, audit.Action.CHANGED, f"Reset. Rewards forgotten: {each.pulls:,}.")
        each.arrays, each.pulls, each.cumulative_reward, each.updated_at = b"", 0, 0, timezone.now()
        each.history_position, each.holds_history, each.skipped = past.length, False, 0
        each.save()


def drop_simulated() -> None:
    """A chore. It takes a few rows at a time, so that it never holds the database for long."""
    cutoff = timezone.now() - KEEP_SIMULATED
    decisions, states = Decision.objects.filter(simulated=True), UserState.objects.filter(simulated=True)
    for old in (
        decisions.filter(created_at__lt=cutoff),
        UserState.objects.filter(simulated_is(True), updated_at__lt=cutoff),
        # A new history counts from 1 again, so the old one outlasts all that holds one of its positions.
        History.objects.filter(
            ~Exists(decisions.filter(user_id=OuterRef("user_id"))),
            ~Exists(states.filter(user_id=OuterRef("user_id"))),
            simulated_is(True),
            updated_at__lt=cutoff,
        ),
    ):
        deadline = time.monotonic() + _SECONDS_TO_DROP
        while time.monotonic() < deadline and (
            keys := list(old.values_list("pk", flat=True)[:_DROPPED_AT_ONCE])
        ):
            with giving_way():
                old.filter(pk__in=keys).delete()
