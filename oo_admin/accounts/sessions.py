"""Django ignores the sessions of a deactivated user but keeps them, so they would come back to life."""

from collections.abc import Collection
from typing import Any

from django.contrib.auth import SESSION_KEY
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.db.models.functions import Now

_ADMISSION = ("is_active", "is_staff")


def log_out_on_change_of_access(
    instance: User, update_fields: Collection[str] | None = None, **_: Any
) -> None:
    """Letting someone back in counts too, since they may have been shut out by a plain UPDATE."""
    wanted = {
        name: getattr(instance, name) for name in _ADMISSION if update_fields is None or name in update_fields
    }
    if instance.pk and wanted and User.objects.filter(pk=instance.pk).exclude(**wanted).exists():
        live = Session.objects.filter(expire_date__gt=Now())
        theirs = [row.pk for row in live.iterator() if row.get_decoded().get(SESSION_KEY) == str(instance.pk)]
        Session.objects.filter(pk__in=theirs).delete()
