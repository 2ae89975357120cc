"""What a process says about its encryption key as it starts. It starts all the same."""

import logging

from django.db import connection

from oo_admin.encryption.columns import stored_secrets
from oo_admin.encryption.keys import NOT_SHARED, cannot_decrypt, may_be_unshared

logger = logging.getLogger(__name__)


def warn_about_key() -> None:
    if may_be_unshared():
        logger.warning(NOT_SHARED)
    for secret in stored_secrets():
        if not secret.is_readable:
            logger.warning(cannot_decrypt(f"The secret of the {secret}"))
    # The process forks next, and its children must not share a connection.
    connection.close()
