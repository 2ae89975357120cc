"""Taking a reward: join it to its decision and pass it to that decision's policy, once."""

import hashlib
import json

from django.db import IntegrityError, transaction
from django.utils import timezone

from oo_admin.api.conventions import Refused
from oo_admin.errors import InvalidInput
from policies.algorithms.installed import PluginError
from policies.models import PolicyVersion
from policies.serving import history, logged, remote_calls
from policies.serving.inputs import Inputs
from policies.serving.memory import as_scored, memory_now, needs_memory
from policies.serving.models import REWARD_KEY_BYTES, Decision, Delivery
from policies.serving.routing import Arm, Route, cause_of, route_of
from policies.serving.selectors import ACTIVE, servable, served_version
from policies.serving.user_lock import lock_user
from policies.serving.wire import Rewarded, RewardRequest

_NO_DECISION = "No decision for this user and tip awaits a reward."
_REWARD_FIELDS = (
    *("reward", "reward_key", "rewarded_at", "action", "dwell_ms"),
    *("reward_features", "history_position", "delivery"),
)


def reward(
    name: str, request: RewardRequest, *, key: str = "", simulated: bool = False, came_back: bool = False
) -> Rewarded:
    """`name` is a policy's, or `ACTIVE`. `key` is the Idempotency-Key."""
    addressed = None if name == ACTIVE else served_version(name)
    value = request.value()
    digest = _digest(name, request.user_id, key) if key else None
    try:
        with transaction.atomic():
            lock_user(request.user_id)
            # Locked first, so that a repeat which waited here sees the key that the first one stored.
            decision = _locked_decision(addressed, request, simulated)
            if repeat := _repeat(digest, request, value):
                return repeat
            decision = decision or _reward_alone(addressed, request, simulated, came_back)
            if decision.reward is not None:
                raise Refused(409, f"Decision {decision.pk} already has a reward.", "decision_id")
            decision.reward, decision.reward_key, decision.rewarded_at = value, digest, timezone.now()
            decision.action, decision.dwell_ms = request.action or "", request.dwell_ms
            shown = _shown(decision, request)
            _store(decision, shown)
            # A remote policy's URL may lead to one of this console's own. The reward is then in the history
            # already, and a policy that learned it by name as well would count it again once promoted.
            in_history = addressed is not None and remote_calls.has_come_back(key, decision)
            if decision.policy.spec.is_local and not in_history:
                _teach(decision, shown, value)
    except IntegrityError:
        # Two repeats that had no decision in common to wait for: the unique key let one through.
        if repeat := _repeat(digest, request, value):
            return repeat
        raise
    if in_history:
        history.caught_up(decision.policy, decision.user_id, decision.simulated, store=True)
    if decision.delivery == Delivery.WAITING:
        remote_calls.deliver(decision)
    return _receipt(decision, repeated=False)


def _digest(name: str, user_id: str, key: str) -> bytes:
    return hashlib.sha256(json.dumps([name, user_id, key]).encode()).digest()[:REWARD_KEY_BYTES]


def _locked_decision(
    addressed: PolicyVersion | None, request: RewardRequest, simulated: bool
) -> Decision | None:
    decisions = Decision.objects.select_for_update().filter(
        user_id=request.user_id, tip_id=request.tip_id, scored=True
    )
    if addressed:
        decisions = decisions.filter(policy=addressed)
    if simulated:
        decisions = decisions.filter(simulated=True)
    if request.decision_id is None:
        # A policy that is scored by name beside the active one must not take the active one's rewards.
        order = ["-pk"] if addressed else ["-via_active", "-pk"]
        return decisions.filter(reward=None).order_by(*order).first()
    if decision := decisions.filter(pk=request.decision_id).first():
        return decision
    whose = f" of {addressed}" if addressed else ""
    raise InvalidInput({"decision_id": f"No decision{whose} has this id, user_id and tip_id."})


def _repeat(digest: bytes | None, request: RewardRequest, value: float) -> Rewarded | None:
    if not (digest and (earlier := Decision.objects.filter(reward_key=digest).first())):
        return None
    if (earlier.tip_id, earlier.reward) != (request.tip_id, value) or (
        request.decision_id not in (None, earlier.pk)
    ):
        raise Refused(409, "This key was already used for another reward of this user.", "Idempotency-Key")
    return _receipt(earlier, repeated=True)


def _reward_alone(
    addressed: PolicyVersion | None, request: RewardRequest, simulated: bool, came_back: bool
) -> Decision:
    route = Route(Arm(addressed)) if addressed else route_of(request.user_id, simulated)
    inputs = request.inputs()
    if misfits := route.control.misfits(inputs):
        problems = {request.field_of(each): f"{each.reason} {_NO_DECISION}" for each in misfits}
        if request.features is None and any(field.startswith("features.") for field in problems):
            problems = {"features": f"Required. {_NO_DECISION}"}
        raise InvalidInput(problems)
    policy = route.taken_by(inputs).policy
    memory = memory_now(request.user_id, simulated, inputs.tasks) if needs_memory(policy.spec) else None
    return Decision(
        policy=policy,
        user_id=request.user_id,
        simulated=simulated,
        via_active=addressed is None,
        scored=False,
        **logged.decision_fields(inputs, policy.spec.features, lacking=()),
        memory=memory.stored() if memory else None,
        came_back=came_back or None,
        tip_id=request.tip_id,
    )


def _shown(decision: Decision, request: RewardRequest) -> Inputs:
    """From what the request says, and from the decision where it is silent."""
    scored, sent, tip_id = logged.inputs_of(decision), request.inputs(), decision.tip_id
    if request.context or (request.features and request.features.model_extra):
        _check_kinds(decision, request, sent)
    task = {**scored.tasks[tip_id], **sent.tasks[tip_id]}
    shown = Inputs({**scored.context, **sent.context}, {tip_id: task})
    return logged.loggable(shown, decision.policy.spec.features)


def _check_kinds(decision: Decision, request: RewardRequest, sent: Inputs) -> None:
    """A trial's arms refuse the same rewards, or one of them would seem to be answered less."""
    trial = decision.trial
    for reader in (*((trial.control, trial.challenger, trial.fallback) if trial else ()), decision.policy):
        declared = reader.spec.features.items()
        given = {name: feature for name, feature in declared if sent.values(name, feature) != [None]}
        if misfits := sent.misfits(given, reader.name):
            raise InvalidInput({request.field_of(each): each.reason for each in misfits})


def _store(decision: Decision, shown: Inputs) -> None:
    decision.reward_features = logged.reward_features(decision, shown)
    decision.delivery = "" if decision.policy.spec.is_local else Delivery.WAITING
    if decision.via_active:
        decision.history_position = history.next_position(decision.user_id, decision.simulated)
    decision.save(update_fields=_REWARD_FIELDS if decision.pk else None)


def _teach(decision: Decision, shown: Inputs, value: float) -> None:
    try:
        servable(decision.policy)
        history.teach(decision, as_scored(decision, shown), value)
    except (PluginError, Refused) as error:
        if not decision.in_challenger_arm:
            raise
        # A broken challenger must cost neither the client an error nor the user a part of their history.
        decision.delivery, decision.delivery_failure = Delivery.FAILED, cause_of(error)
        decision.save(update_fields=["delivery", "delivery_failure"])


def _receipt(decision: Decision, *, repeated: bool) -> Rewarded:
    return Rewarded(
        policy=decision.policy.name,
        decision_id=decision.pk if decision.scored else None,
        repeated=repeated,
        delivery=decision.delivery or None,
        failure=decision.delivery_failure or None,
    )
