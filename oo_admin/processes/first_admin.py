"""The first user of a new console."""

import os
import secrets

from django.contrib.auth.models import User
from django.db.models import Q

from oo_admin.database_setup import setup_lock

USERNAME = "admin"


def create_first_admin() -> str | None:
    """Create `admin` unless somebody can already manage users, and return how to log in."""
    with setup_lock():
        if User.objects.filter(Q(is_superuser=True) | Q(username=USERNAME)).exists():
            return None
        chosen = os.environ.get("OO_ADMIN_PASSWORD")
        # Hexadecimal, so that a double click selects all of it.
        password = chosen or secrets.token_hex(10)
        User.objects.create_superuser(USERNAME, password=password)
    if chosen:
        return f"Log in as {USERNAME} with the password in OO_ADMIN_PASSWORD."
    return f"Log in as {USERNAME} with this password, shown only once: {password}"
