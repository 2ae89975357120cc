"""Which workers and schedulers are alive."""

import logging
import os
import socket
import time
from datetime import timedelta

from django.db import Error, connection
from django.db.models import QuerySet
from django.db.models.functions import Now

from oo_admin.errors import one_line
from oo_admin.jobs.models import Presence, Role

logger = logging.getLogger(__name__)

_REPORT_SECONDS = 3
_ALIVE = timedelta(seconds=12)


def process_name() -> str:
    return f"{socket.gethostname()}:{os.getpid()}"


def alive(role: Role) -> QuerySet[Presence]:
    # A report from the future was made before the clock was put back, and says nothing of now.
    return Presence.objects.filter(role=role, seen_at__range=(Now() - _ALIVE, Now() + _ALIVE))


def report_presence(role: Role) -> None:
    name = process_name()
    if not Presence.objects.filter(name=name).update(role=role, seen_at=Now()):
        Presence.objects.create(name=name, role=role, seen_at=Now())
        Presence.objects.filter(seen_at__lt=Now() - timedelta(hours=1)).delete()


def keep_reporting(role: Role) -> None:
    """Never returns: it is meant for a thread that ends with its process."""
    while True:
        try:
            report_presence(role)
        except Error as error:
            logger.warning("Could not report to the database: %s", one_line(error))
            connection.close()
        time.sleep(_REPORT_SECONDS)
