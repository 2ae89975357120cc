"""Keeps an erasure apart from the same user's rewards. Row locks cannot: a reward may create its rows."""

from django.db import connection


def lock_user(user_id: str, *, alone: bool = False) -> None:
    """Call it first in a transaction. On SQLite, transactions already take turns."""
    if connection.vendor == "postgresql":
        function = "pg_advisory_xact_lock" if alone else "pg_advisory_xact_lock_shared"
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT {function}(hashtextextended(%s, 0))", [user_id])
