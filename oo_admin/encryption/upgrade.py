"""What migrations need in order to encrypt a column that held plain text."""

import logging
from typing import Any

from django.db import OperationalError

from oo_admin.encryption.keys import encrypt, has_key, key_file

logger = logging.getLogger(__name__)


def encrypt_column(model: Any, column: str) -> None:
    """Call it while the column is still a `TextField`."""
    for pk, text in list(model.objects.exclude(**{column: ""}).values_list("pk", column)):
        if not has_key():
            logger.warning("Stored secrets are encrypted with a new key. Back up %s.", key_file())
        model.objects.filter(pk=pk).update(**{column: encrypt(text)})


def erase_old_rows(connection: Any, tables: list[str]) -> None:
    """Both databases keep what was overwritten or deleted in their files, until those are rewritten."""
    try:
        _rewrite(connection, tables)
    except OperationalError as error:
        # It takes room for a copy, and the console works without it.
        logger.warning(
            "The database's files may still hold secrets in plain text, since VACUUM failed: %s. "
            "Stop the console, and run VACUUM (on PostgreSQL, VACUUM FULL) yourself.",
            error,
        )


def _rewrite(connection: Any, tables: list[str]) -> None:
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("VACUUM")
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        else:
            # The planner's statistics hold samples of each column.
            cursor.execute(f"VACUUM (FULL, ANALYZE) {', '.join(tables)}")
