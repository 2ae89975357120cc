"""What `/serve/active` forwards to a remote policy. Score and stats raise `ServiceFailed`."""

import json
import time
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any, cast

from django.utils import timezone
from django.utils.crypto import salted_hmac
from pydantic_core import to_json

from policies.algorithms.catalog import RemoteSettings
from policies.algorithms.memory import FATIGUE, TIMES_SHOWN
from policies.models import PolicyVersion
from policies.remote.client import SIMULATED
from policies.remote.relay import DEADLINE_SECONDS, ServiceFailed, relay
from policies.serving import logged, one_user
from policies.serving.inputs import HOUR, WEEKDAY, Inputs, present
from policies.serving.memory import as_scored
from policies.serving.models import Decision, Delivery
from policies.serving.wire import ScoreRequest, Stats

# On every forwarded request, with `console_mark()` as its value.
FORWARDED_BY = "X-OO-Forwarded-By"
RETRY_FOR = timedelta(days=1)
_RETRIED_AT_ONCE = 500


def console_mark() -> str:
    """The same in all of this console's processes, and in no other console."""
    return salted_hmac(FORWARDED_BY, "", algorithm="sha256").hexdigest()[:16]


def choose(
    version: PolicyVersion, request: ScoreRequest, inputs: Inputs, simulated: bool
) -> one_user.UserChoice:
    """The service gets the client's request, with the hour and memory filled in and the playbook applied."""
    allowed = one_user.allowed(version.spec, inputs)
    # By way of text, in which a NaN in an unknown field becomes null.
    body = json.loads(request.model_dump_json(exclude_unset=True))
    body["candidates"] = [body["candidates"][position] for position in allowed]
    if (hour := inputs.context.get(HOUR)) is not None:
        body["context"] = (body.get("context") or {}) | {HOUR: hour}
        for candidate in body["candidates"]:
            if candidate.setdefault("features", {}).get(HOUR) is None:
                candidate["features"][HOUR] = hour
    if FATIGUE in inputs.context:
        body["context"] = (body.get("context") or {}) | _as_json(FATIGUE, inputs.context)
    for candidate in body["candidates"]:
        if TIMES_SHOWN in (task := inputs.tasks[candidate["id"]]):
            candidate.setdefault("features", {}).update(_as_json(TIMES_SHOWN, task))
    with relay(_settings(version), "score") as client:
        pick = client.send_score(body, _headers(simulated), retry=False)
    position = [each.id for each in request.candidates].index(pick.tip_id)
    return one_user.UserChoice(position, pick.score, pick.propensity)


def _as_json(name: str, values: Mapping[str, Any]) -> dict[str, Any]:
    """It may be the client's own value, and so a NaN."""
    return {name: json.loads(to_json(values[name], inf_nan_mode="null"))}


def stats(version: PolicyVersion, user_id: str, simulated: bool) -> Stats:
    with relay(_settings(version), "stats") as client:
        theirs = client.send_stats(user_id, _headers(simulated), retry=False)
    mean = theirs.cumulative_reward / theirs.pulls if theirs.pulls else 0
    return Stats(
        pulls=theirs.pulls,
        cumulative_reward=theirs.cumulative_reward,
        estimated_mean=mean if theirs.estimated_mean is None else theirs.estimated_mean,
        last_updated=theirs.last_updated if isinstance(theirs.last_updated, datetime) else None,
        theta=theirs.theta or [],
        policy=version.name,
    )


def deliver(decision: Decision) -> None:
    """Send a committed reward that is waiting, and note on `decision` how that went.

    It is marked before it is sent, so that neither a crash nor a second sender can double it.
    """
    row = Decision.objects.filter(pk=decision.pk)
    if not row.filter(delivery=Delivery.WAITING).update(delivery=Delivery.UNCONFIRMED):
        return
    shown = as_scored(decision, logged.rewarded_inputs(decision))
    context = dict(shown.context)
    body = {
        "user_id": decision.user_id,
        "tip_id": decision.tip_id,
        "reward": decision.reward,
        "action": decision.action or None,
        "dwell_ms": decision.dwell_ms,
        "day_of_week": context.pop(WEEKDAY, None),
        "features": present({**shown.tasks[decision.tip_id], HOUR: context.pop(HOUR, None)}),
        "context": context or None,
    }
    headers = _headers(decision.simulated) | {"Idempotency-Key": _delivery_key(decision.pk)}
    decision.delivery, decision.delivery_failure = Delivery.DELIVERED, ""
    try:
        with relay(_settings(decision.policy), "reward") as client:
            client.send_reward(present(body), headers, retry=False)
    except ServiceFailed as failure:
        recent = decision.rewarded_at and decision.rewarded_at > timezone.now() - RETRY_FOR
        decision.delivery = Delivery.WAITING if failure.turned_away and recent else Delivery.FAILED
        decision.delivery_failure = str(failure)
    row.update(delivery=decision.delivery, delivery_failure=decision.delivery_failure)


def deliver_waiting() -> None:
    """A chore. It works for about one deadline, and leaves a service at the first reward it turns away."""
    waiting = Decision.objects.filter(delivery=Delivery.WAITING)
    end = time.monotonic() + DEADLINE_SECONDS
    # In random order, so that one dead service cannot take every turn.
    for version in PolicyVersion.objects.filter(pk__in=waiting.values("policy")).order_by("?"):
        for decision in waiting.filter(policy=version).order_by("pk")[:_RETRIED_AT_ONCE]:
            if time.monotonic() > end:
                return
            decision.policy = version
            deliver(decision)
            if decision.delivery == Delivery.WAITING:
                break


def has_come_back(key: str, decision: Decision) -> bool:
    """Whether the reward that was sent with `key` is one that this console forwarded, unchanged."""
    if not key.startswith(console_mark()):
        return False
    forwarded = Decision.objects.filter(
        user_id=decision.user_id, tip_id=decision.tip_id, reward=decision.reward, via_active=True
    )
    return key in map(_delivery_key, forwarded.values_list("pk", flat=True))


def _delivery_key(decision_id: int) -> str:
    return f"{console_mark()}-{decision_id}"


def _settings(version: PolicyVersion) -> RemoteSettings:
    return cast(RemoteSettings, version.spec.remote)


def _headers(simulated: bool) -> dict[str, str]:
    return {FORWARDED_BY: console_mark()} | (SIMULATED if simulated else {})
