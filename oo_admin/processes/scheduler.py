"""The scheduler that Celery beat runs."""

import logging
import time
from typing import Any

from celery.beat import Scheduler
from django.conf import settings
from django.db import OperationalError, close_old_connections
from django.utils.module_loading import import_string

from oo_admin.errors import one_line

logger = logging.getLogger(__name__)


class ChoreScheduler(Scheduler):  # type: ignore[misc]
    """Calls each function in `OO_CHORES` at start and then at its interval.

    Chores run in this process, because some of them repair what a lost broker breaks. They take turns,
    so each must be short and hand long work to a job.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._due = dict.fromkeys(settings.OO_CHORES, time.monotonic())

    def tick(self) -> float:
        """Do the chores that are due, and return the seconds until the next."""
        for chore, due in self._due.items():
            if due <= time.monotonic():
                _do(chore)
                self._due[chore] = time.monotonic() + settings.OO_CHORES[chore]
        now = time.monotonic()
        return max(0.0, min(self._due.values(), default=now + self.max_interval) - now)


def _do(chore: str) -> None:
    try:
        close_old_connections()
        import_string(chore)()
    except OperationalError as error:
        logger.warning("The chore %s waits until the database can be used again: %s", chore, one_line(error))
    except Exception:
        logger.exception("The chore %s failed. It will be tried again.", chore)
