"""The audit log: who did what. It shares Django's `LogEntry` with the admin."""

from django.contrib.admin.models import ADDITION, CHANGE, DELETION, LogEntry
from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.contrib.auth.models import User
from django.contrib.contenttypes.models import ContentType
from django.db import models

# No form accepts brackets in a username, so no person can have this one.
SYSTEM_USERNAME = "(system)"


class Action(models.IntegerChoices):
    """The numbers are stored: add new ones, and never reuse one."""

    CREATED = ADDITION
    CHANGED = CHANGE
    DELETED = DELETION
    STARTED = 4
    CANCELLED = 5
    RETRIED = 6
    PRUNED = 7
    PROMOTED = 8
    ROLLED_BACK = 9
    ERASED = 10
    LOGGED_IN = 20


def record(user: User | None, obj: models.Model, action: Action, message: str = "") -> None:
    """Call it in the transaction that makes the change, and before a deletion.

    `user` is None for commands and the scheduler.
    """
    LogEntry.objects.create(
        user=user or _system_account(),
        content_type=ContentType.objects.get_for_model(obj),
        object_id=str(obj.pk),
        object_repr=name_of(obj),
        action_flag=action,
        # `LogEntry` reads a message that starts with a bracket as JSON.
        change_message=f" {message}" if message.startswith("[") else message,
    )


def record_unnamed(user: User, kind: type[models.Model], description: str, action: Action) -> None:
    """For an object that the log must not identify."""
    content_type = ContentType.objects.get_for_model(kind)
    LogEntry.objects.create(user=user, content_type=content_type, object_repr=description, action_flag=action)


def name_of(obj: models.Model) -> str:
    return str(obj)[:200]


def _system_account() -> User:
    locked = {"is_active": False, "password": UNUSABLE_PASSWORD_PREFIX}
    return User.objects.get_or_create(username=SYSTEM_USERNAME, defaults=locked)[0]
