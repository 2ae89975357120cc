"""Django deletes a user's log entries with the user. Here the entries win."""

from typing import Any

from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import User
from django.db.models import ProtectedError


def keep_audited_user(instance: User, **_: Any) -> None:
    if entry := LogEntry.objects.filter(user=instance).first():
        raise ProtectedError(f"{instance} is in the audit log. Deactivate the account instead.", {entry})
