"""Starts a job once, however often its request is sent."""

import hashlib
from collections.abc import Callable
from typing import TypeVar

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.db.models import Model, QuerySet

Subject = TypeVar("Subject", bound=Model)


def start_once(
    among: QuerySet[Subject], user: User | None, key: str, start: Callable[[str | None], Subject]
) -> Subject:
    """`start` stores its argument in a unique `request_key`. A repeated `key` gives what it first started."""
    try:
        with transaction.atomic():
            return start(_request_key(user, key))
    except IntegrityError:
        if earlier := started_with(among, user, key):
            return earlier
        raise


def started_with(among: QuerySet[Subject], user: User | None, key: str) -> Subject | None:
    return among.filter(request_key=_request_key(user, key)).first() if key else None


def _request_key(user: User | None, key: str) -> str | None:
    return hashlib.sha256(f"{user.pk if user else ''}/{key}".encode()).hexdigest() if key else None
