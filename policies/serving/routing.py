"""Which policy answers a user at `/serve/active`, and which answers if that one fails."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from oo_admin.api.conventions import Refused
from oo_admin.statements import fetch
from policies.algorithms.installed import PluginError
from policies.models import PolicyVersion
from policies.remote.relay import ServiceFailed
from policies.selectors import last_resort
from policies.serving.history import CatchUpFailed
from policies.serving.inputs import Inputs, Misfit, to_be_sent
from policies.serving.models import MAX_FAILURE_LENGTH
from policies.serving.selectors import VERSION_COLUMNS, servable, version_from
from policies.serving.split import lot

# One statement, so that a promotion is seen whole or not at all. Nothing is cached, so a change holds from
# the next request in every process. It has a row for each policy that plays a part.
_ACTIVE_AND_TRIAL = f"""
    SELECT active.version_id, active.fallback_id,
        trial.id, trial.challenger_id, trial.fallback_id, trial.salt, trial.share, {VERSION_COLUMNS}
    FROM policies_activepolicy AS active
    LEFT JOIN serving_trial AS trial
        ON trial.status = 'running' AND trial.control_id = active.version_id AND trial.practice = %s
    JOIN policies_policyversion AS version
        ON version.id IN (active.version_id, active.fallback_id, trial.challenger_id, trial.fallback_id)
"""

_Value = TypeVar("_Value")


@dataclass(frozen=True)
class Answer(Generic[_Value]):
    value: _Value
    policy: PolicyVersion
    # Where `policy` answered in place of one that failed: that one, and the cause.
    fallback_for: PolicyVersion | None = None
    failure: str = ""


@dataclass(frozen=True)
class Arm:
    policy: PolicyVersion
    # A challenger has one, and so has a remote policy.
    fallback: PolicyVersion | None = None

    def misfits(self, inputs: Inputs) -> list[Misfit]:
        """The fallback's too, or the policy's failure would turn sound requests into refused ones."""
        readers = filter(None, (self.policy, self.fallback))
        found = (inputs.misfits(to_be_sent(each.spec), each.name) for each in readers)
        return next(filter(None, found), [])


@dataclass(frozen=True)
class Route:
    control: Arm
    trial_id: int | None = None
    challenger: Arm | None = None
    in_challenger_arm: bool = False
    # The features for want of which the request is left out of the running trial.
    lacking: tuple[str, ...] = ()

    @property
    def arm(self) -> Arm:
        return self.challenger if self.challenger and self.in_challenger_arm else self.control

    @property
    def policy(self) -> PolicyVersion:
        return self.arm.policy

    def taken_by(self, inputs: Inputs) -> "Route":
        """What the challenger cannot read is outside the trial in both arms, which so stay comparable."""
        if self.challenger and (misfits := self.challenger.misfits(inputs)):
            return Route(self.control, lacking=tuple(each.name for each in misfits))
        return self

    def ask(self, question: Callable[[PolicyVersion], _Value]) -> Answer[_Value]:
        """Ask the policy, and its fallback if it fails.

        A local policy has one only as a challenger, or for a user whose history it cannot learn.
        """
        is_local = self.policy.spec.is_local
        try:
            return Answer(question(servable(self.policy) if is_local else self.policy), self.policy)
        except (ServiceFailed, PluginError, Refused) as error:
            if is_local and not (self.in_challenger_arm or isinstance(error, CatchUpFailed)):
                raise
            failure = cause_of(error)
        fallback = self.arm.fallback or _stand_in(self.policy)
        return Answer(question(servable(fallback)), fallback, self.policy, failure)


def _stand_in(version: PolicyVersion) -> PolicyVersion:
    """A built-in policy that can read whatever this one can."""
    usual = last_resort()
    can_read = to_be_sent(usual.spec).keys() <= to_be_sent(version.spec).keys()
    return usual if can_read else PolicyVersion.objects.get(name="random")


def route_of(user_id: str, simulated: bool) -> Route:
    rows = fetch(_ACTIVE_AND_TRIAL, simulated)
    active_id, fallback_id, trial_id, challenger_id, trial_fallback_id, salt, share, *_ = rows[0]
    versions = {pk: version_from(pk, name, definition) for *_, pk, name, definition in rows}
    active = versions[active_id]
    # A remote policy that was made active before there were fallbacks has none.
    control = Arm(active, None if active.spec.is_local else versions.get(fallback_id) or last_resort())
    if trial_id is None:
        return Route(control)
    challenger = Arm(versions[challenger_id], versions[trial_fallback_id])
    return Route(control, trial_id, challenger, lot(salt, user_id) < share)


def cause_of(error: Exception) -> str:
    """As the log can hold it."""
    return str(error).replace("\x00", "")[:MAX_FAILURE_LENGTH]
