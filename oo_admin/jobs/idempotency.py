"""Starts a job once, however often its request is sent."""

import hashlib
from collections.abc import Callable
from typing import TypeVar

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction

from oo_admin.models import Requested

Subject = TypeVar("Subject", bound=Requested)


def start_once(subject: Subject, user: User | None, key: str, store: Callable[[], None]) -> Subject:
    """`store` saves the new `subject` and what goes with it. A repeated `key` gives what it first started."""
    subject.request_key = _request_key(user, key)
    try:
        with transaction.atomic():
            store()
    except IntegrityError:
        if earlier := started_with(type(subject), user, key):
            return earlier
        raise
    return subject


def started_with(model: type[Subject], user: User | None, key: str) -> Subject | None:
    return model._default_manager.filter(request_key=_request_key(user, key)).first() if key else None


def _request_key(user: User | None, key: str) -> str | None:
    return hashlib.sha256(f"{user.pk if user else ''}/{key}".encode()).hexdigest() if key else None
