"""Scoring, resetting a user, and dropping what simulations left. `name` is a policy's, or `ACTIVE`."""

from datetime import timedelta
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from oo_admin import audit
from policies.serving import one_user
from policies.serving.models import Decision, UserState
from policies.serving.selectors import ACTIVE, served_version
from policies.serving.wire import Scored, ScoreRequest, Task

KEEP_SIMULATED = timedelta(days=1)
_DROPPED_AT_ONCE = 5000


def score(name: str, request: ScoreRequest, *, simulated: bool = False) -> Scored:
    version = served_version(name)
    hour, weekday = request.hour(), request.weekday()
    known = UserState.objects.filter(policy=version, user_id=request.user_id).values_list("arrays", flat=True)
    tasks = [candidate.features for candidate in request.candidates]
    pick = one_user.choose(version.spec, bytes(next(iter(known), b"")), tasks, hour, weekday)
    decision = Decision.objects.create(
        policy=version,
        user_id=request.user_id,
        simulated=simulated,
        via_active=name == ACTIVE,
        hour=hour,
        weekday=weekday,
        candidates=[logged_candidate(each.id, each.features) for each in request.candidates],
        tip_id=request.candidates[pick.position].id,
        score=pick.score,
        propensity=pick.propensity,
    )
    return Scored(
        tip_id=decision.tip_id,
        score=pick.score,
        policy=version.name,
        propensity=pick.propensity,
        decision_id=decision.pk,
    )


def logged_candidate(tip_id: str, task: Task) -> dict[str, Any]:
    return {"id": tip_id, **task.model_dump(exclude={"hour_of_day"})}


@transaction.atomic
def reset_user(state: UserState, by: User) -> None:
    """The policy forgets the user. The log stays."""
    # Emptied and not deleted, so that a reward which is waiting for the row still finds it.
    row = UserState.objects.filter(pk=state.pk, pulls__gt=0)
    if before := row.select_for_update().first():
        row.update(arrays=b"", pulls=0, cumulative_reward=0, updated_at=timezone.now())
        audit.record(by, state, audit.Action.CHANGED, f"Reset. Rewards forgotten: {before.pulls:,}.")


def drop_simulated() -> None:
    """A chore. It takes a few rows at a time, so that it never holds the database for long."""
    cutoff = timezone.now() - KEEP_SIMULATED
    for old in (
        Decision.objects.filter(simulated=True, created_at__lt=cutoff),
        UserState.objects.filter(simulated=True, updated_at__lt=cutoff),
    ):
        if old.exists():
            old.filter(pk__in=old.values("pk")[:_DROPPED_AT_ONCE]).delete()
