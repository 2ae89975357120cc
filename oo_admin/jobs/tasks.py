"""The Celery side of jobs."""

import logging
import threading
from typing import Any

from celery import shared_task
from celery.signals import worker_process_init
from django.db import OperationalError

from oo_admin.errors import one_line
from oo_admin.jobs.execution import execute
from oo_admin.jobs.models import Role
from oo_admin.jobs.presence import keep_reporting
from oo_admin.jobs.queue import WORK_TASK, claim_next, wake_workers

logger = logging.getLogger(__name__)


def work() -> None:
    """Do one step of whichever job is next, and pass the wake-up on if there is more."""
    try:
        if lease := claim_next():
            execute(lease)
            wake_workers(at_least=1)
    except OperationalError as error:
        logger.warning("Work waits until the database can be used again: %s", one_line(error))


def _report_for_duty(**_: Any) -> None:
    threading.Thread(target=keep_reporting, args=[Role.WORKER], name="presence", daemon=True).start()


shared_task(name=WORK_TASK)(work)
worker_process_init.connect(_report_for_duty)
