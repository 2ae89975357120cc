from argparse import ArgumentParser
from threading import Event, Thread
from typing import Any

from django.db import connections

from oo_admin.commands import ConsoleCommand
from oo_admin.processes import address, options
from oo_admin.processes.first_admin import create_first_admin
from oo_admin.processes.supervisor import Child, Supervisor


class Command(ConsoleCommand):
    help = "Start the whole console: the web server, a worker and the scheduler."

    def add_arguments(self, parser: ArgumentParser) -> None:
        options.add_address(parser)
        options.add_workers(parser)

    def handle(self, *, host: str, port: int, workers: int, **_: Any) -> None:
        # The socket stays open here, so that requests wait rather than fail while the web server restarts.
        with address.listen(host, port) as listener:
            self._say("Starting the web server, a worker and the scheduler. The first time takes longer.")
            if how_to_log_in := create_first_admin():
                self._say(how_to_log_in)
            connections.close_all()

            ready = Event()
            Thread(
                target=self._announce, args=(address.authority(host, listener), ready), daemon=True
            ).start()
            descriptor = listener.fileno()
            children = [
                Child("web", f"--host={host}", f"--socket={descriptor}", descriptors=[descriptor]),
                Child("worker", f"--workers={workers}"),
                Child("beat"),
            ]
            Supervisor(children).run(ready)

    def _announce(self, authority: str, ready: Event) -> None:
        address.wait_for_answer(authority)
        ready.set()
        self._say(f"oO Admin is running at http://{authority}/ (Ctrl-C stops it)")

    def _say(self, line: str) -> None:
        self.stdout.write(line)
        self.stdout.flush()
