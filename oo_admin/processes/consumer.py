"""The part of a worker that listens to the broker."""

import logging

from celery.worker.consumer import Consumer
from celery.worker.state import maybe_shutdown
from kombu.connection import Connection

logger = logging.getLogger(__name__)

_LONGEST_WAIT = 4


class PromptConsumer(Consumer):  # type: ignore[misc]
    """Finds a broker within seconds of its return. Celery's own waits grow past 30, with no setting."""

    def ensure_connected(self, conn: Connection) -> Connection:
        conn.ensure_connection(
            _report, interval_start=1, interval_step=1, interval_max=_LONGEST_WAIT, callback=maybe_shutdown
        )
        return conn


def _report(error: Exception, wait: float) -> None:
    logger.warning("Could not reach the broker, and will try again in %g s: %s", wait, error)
