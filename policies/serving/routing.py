"""Which policy answers a user at `/serve/active`, and which answers if that one fails."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from django.db import connection

from oo_admin.api.conventions import Refused
from policies.algorithms.installed import PluginError
from policies.models import PolicyVersion
from policies.remote.relay import ServiceFailed
from policies.selectors import default_fallback, last_resort
from policies.serving.history import CatchUpFailed
from policies.serving.models import MAX_FAILURE_LENGTH
from policies.serving.selectors import servable
from policies.serving.split import lot

# One statement, so that a promotion is seen whole or not at all. Nothing is cached, so a change holds from
# the next request in every process. The ORM would take longer to write this than the database to answer it.
_ACTIVE_AND_TRIAL = """
    SELECT active.version_id, trial.id, trial.challenger_id, trial.fallback_id, trial.salt, trial.share
    FROM policies_activepolicy AS active
    LEFT JOIN serving_trial AS trial
        ON trial.status = 'running' AND trial.control_id = active.version_id AND trial.practice = %s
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
class Route:
    policy: PolicyVersion
    trial_id: int | None = None
    # The trial's, for a user in the challenger's arm.
    fallback_id: int | None = None

    @property
    def in_challenger_arm(self) -> bool:
        return self.fallback_id is not None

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
        if self.fallback_id:
            fallback = PolicyVersion.objects.get(pk=self.fallback_id)
        else:
            fallback = last_resort() if is_local else default_fallback()
        return Answer(question(servable(fallback)), fallback, self.policy, failure)


def route_of(user_id: str, simulated: bool) -> Route:
    with connection.cursor() as cursor:
        cursor.execute(_ACTIVE_AND_TRIAL, [simulated])
        active_id, trial_id, challenger_id, fallback_id, salt, share = cursor.fetchone()
    if trial_id is not None and lot(salt, user_id) < share:
        return Route(PolicyVersion.objects.get(pk=challenger_id), trial_id, fallback_id)
    return Route(PolicyVersion.objects.get(pk=active_id), trial_id)


def cause_of(error: Exception) -> str:
    """As the log can hold it."""
    return str(error).replace("\x00", "")[:MAX_FAILURE_LENGTH]
