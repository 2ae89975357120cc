from typing import Any

from oo_admin.celery import app
from oo_admin.commands import ConsoleCommand
from oo_admin.processes.key_warnings import warn_about_key
from oo_admin.processes.scheduler import ChoreScheduler


class Command(ConsoleCommand):
    help = "Start only the scheduler, which does the periodic chores."

    def handle(self, **_: Any) -> None:
        warn_about_key()
        self.stdout.write("Starting the scheduler.")
        self.stdout.flush()
        app.Beat(scheduler=ChoreScheduler, quiet=True).run()
