"""A token for a command that runs on the console's own machine, and so can write to its database."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.contrib.auth.models import User

from oo_admin.commands import BadInput
from oo_admin.models import Token
from oo_admin.tokens.services import create_token, revoke_token


@contextmanager
def local_token(name: str) -> Iterator[str]:
    """The first superuser's, revoked on leaving."""
    owner = User.objects.filter(is_superuser=True, is_active=True, is_staff=True).order_by("pk").first()
    if owner is None:
        raise BadInput(
            f"No console with a superuser keeps its data in {settings.OO_HOME}. Start the console,"
            " set OO_HOME as it does, or give --token."
        )
    key = secrets.token_hex(16)
    secret = create_token(owner, name, by=None, key=key)
    token = Token.objects.get(request_key=key)
    try:
        yield str(secret)
    finally:
        revoke_token(token, None)
