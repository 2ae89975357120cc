import os
import sys
import warnings
from argparse import ArgumentParser
from typing import Any

from celery.exceptions import SecurityWarning
from django.db import connections

from oo_admin.celery import app
from oo_admin.commands import ConsoleCommand
from oo_admin.processes import options
from oo_admin.processes.key_warnings import warn_about_key

_NICENESS = 10


class Command(ConsoleCommand):
    help = "Start only a worker, which does the background work."

    def add_arguments(self, parser: ArgumentParser) -> None:
        options.add_workers(parser)

    def handle(self, *, workers: int, **_: Any) -> None:
        warn_about_key()
        connections.close_all()
        # Where they share cores, a score goes first.
        os.nice(_NICENESS)
        # Celery would tell root, in six lines, to use a flag that this command does not have.
        warnings.filterwarnings("ignore", ".*superuser privileges", SecurityWarning)
        self.stdout.write(f"Starting a worker with a pool of {workers}.")
        self.stdout.flush()
        worker = app.Worker(
            pool_cls="prefork",
            concurrency=workers,
            quiet=True,
            without_gossip=True,
            without_heartbeat=True,
            without_mingle=True,
        )
        worker.start()
        sys.exit(worker.exitcode)
