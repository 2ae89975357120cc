"""Making, revoking and recognising API tokens."""

import hashlib
import secrets
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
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
    rows = fetch(
        f"SELECT {columns(Token)}, {columns(User)} FROM oo_admin_token "
        "JOIN auth_user ON auth_user.id = owner_id WHERE digest = %s AND is_active AND is_staff",
        _digest(secret),
    )
    if not rows:
        return None
    split = len(Token._meta.concrete_fields)
    token = instance_of(Token, rows[0][:split])
    now = timezone.now()
    if token.last_used_at is None or abs(now - token.last_used_at) > LAST_USED_PRECISION:
        Token.objects.filter(pk=token.pk).update(last_used_at=now)
    return instance_of(User, rows[0][split:])


def _digest(secret: str) -> str:
    # 192 random bits cannot be guessed, so a slow hash or a salt would add nothing.
    return hashlib.sha256(secret.encode()).hexdigest()
