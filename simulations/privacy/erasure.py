"""Erasing one served user. Every part can be repeated, so a second call finishes an interrupted one."""

from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import User
from django.contrib.contenttypes.models import ContentType
from django.db import transaction
from django.db.models import Q

from oo_admin import audit
from oo_admin.write_lock import giving_way
from policies.models import PolicyVersion
from policies.serving.models import Decision, History, UserState
from policies.serving.user_lock import lock_user
from simulations.trials.ledger import withdraw

ERASED = "An erased user"
AT_ONCE = 500


def erase_user(user_id: str, by: User) -> None:
    """Call it outside a transaction."""
    from simulations.logs.erasure import erase_from_logs

    done = False
    while not done:
        with giving_way():
            done = _erase_from_serving(user_id, by)
    # Last, since until now a new log could have copied the user.
    erase_from_logs(user_id)


@transaction.atomic
def _erase_from_serving(user_id: str, by: User) -> bool:
    """False if more decisions are left. Locks are taken in the order of the ledger and of rewards."""
    lock_user(user_id, alone=True)
    withdraw(user_id)
    some = list(Decision.objects.filter(user_id=user_id).values_list("pk", flat=True)[:AT_ONCE])
    Decision.objects.filter(pk__in=some).delete()
    if len(some) == AT_ONCE:
        return False
    History.objects.filter(user_id=user_id).delete()
    _remove_from_audit_log(user_id)
    UserState.objects.filter(user_id=user_id).delete()
    audit.record_unnamed(by, UserState, ERASED, audit.Action.ERASED)
    return True


def _remove_from_audit_log(user_id: str) -> None:
    """The entries of resets stay, without the name. That of a simulated user outlasts their state."""
    states = [str(pk) for pk in UserState.objects.filter(user_id=user_id).values_list("pk", flat=True)]
    names = [audit.name_of(UserState(user_id=user_id, policy=each)) for each in PolicyVersion.objects.all()]
    LogEntry.objects.filter(
        Q(object_id__in=states) | Q(object_repr__in=names),
        content_type=ContentType.objects.get_for_model(UserState),
    ).update(object_id=None, object_repr=ERASED)
