"""Keeps the log to what an operator can act on."""

from logging import LogRecord


def explain_refused_host(record: LogRecord) -> bool:
    """Name the setting that an operator has, and drop a traceback that says nothing."""
    record.msg = record.getMessage().replace(" ALLOWED_HOSTS", " OO_ALLOWED_HOSTS")
    record.args = ()
    record.exc_info = None
    return True
