"""Making, revoking and recognising API tokens."""

import hashlib
import secrets
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from oo_admin import audit
from oo_admin.models import Token
from oo_admin.statements import columns, fetch, instance_of

PREFIX = "oo_"
# How stale `last_used_at` may be. Requests in between write nothing.
LAST_USED_PRECISION = timedelta(minutes=5)


@transaction.atomic
def create_token(owner: User, name: str, by: User | None, key: str = "") -> str | None:
    """The token, which is stored nowhere. None if `key` has made one already."""
    # Hexadecimal, so that a double click selects all of it and a URL needs no escapes.
    secret = PREFIX + secrets.token_hex(24)
    fields = {"owner": owner, "name": name, "digest": _digest(secret), "start": secret[: len(PREFIX) + 6]}
    if key:
        token, is_new = Token.objects.get_or_create(request_key=key, defaults=fields)
        if not is_new:
            return None
    else:
        token = Token.objects.create(**fields)
    audit.record(by, token, audit.Action.CREATED, f"For {owner}.")
    return secret


@transaction.atomic
def revoke_token(token: Token, by: User | None) -> None:
    if Token.objects.select_for_update().filter(pk=token.pk).first():
        audit.record(by, token, audit.Action.DELETED, f"Revoked. It belonged to {token.owner}.")
        token.delete()


def tokens_managed_by(user: User) -> QuerySet[Token]:
    tokens = Token.objects.select_related("owner").order_by("-pk")
    return tokens if user.is_superuser else tokens.filter(owner=user)


def owner_of(secret: str) -> User | None:
    """The active staff user whom a token stands for, in one query."""
    now = timezone.now()
    rows = fetch(
        f"SELECT token.id, last_used_at BETWEEN %s AND %s, {columns(User)} FROM oo_admin_token AS token "
        "JOIN auth_user ON auth_user.id = owner_id WHERE digest = %s AND is_active AND is_staff",
        *map(
            connection.ops.adapt_datetimefield_value, (now - LAST_USED_PRECISION, now + LAST_USED_PRECISION)
        ),
        _digest(secret),
    )
    if not rows:
        return None
    token, is_fresh = rows[0][:2]
    if not is_fresh:
        Token.objects.filter(pk=token).update(last_used_at=now)
    return instance_of(User, rows[0][2:])


def _digest(secret: str) -> str:
    # 192 random bits cannot be guessed, so a slow hash or a salt would add nothing.
    return hashlib.sha256(secret.encode()).hexdigest()
