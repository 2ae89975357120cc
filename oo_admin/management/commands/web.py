import socket
from argparse import SUPPRESS, ArgumentParser
from typing import Any

from django.conf import settings

from oo_admin.commands import ConsoleCommand
from oo_admin.processes import address, options
from oo_admin.processes.first_admin import create_first_admin
from oo_admin.processes.key_warnings import warn_about_key
from oo_admin.processes.static_files import collect_static_files
from oo_admin.processes.web_server import WebServer


class Command(ConsoleCommand):
    help = "Start only the web server."

    def add_arguments(self, parser: ArgumentParser) -> None:
        options.add_address(parser)
        # How `up` hands over the socket it has opened.
        parser.add_argument("--socket", dest="descriptor", type=int, help=SUPPRESS)

    def handle(self, *, host: str, port: int, descriptor: int | None, **_: Any) -> None:
        listener = address.listen(host, port) if descriptor is None else socket.socket(fileno=descriptor)
        settings.ALLOWED_HOSTS = address.allowed_hosts(host, listener)
        if address.listens_everywhere(listener) and not settings.OO_PUBLIC_URL:
            self.stderr.write(
                f"Listening on every address, but answering only to {', '.join(settings.ALLOWED_HOSTS)}. "
                "Add the names and addresses that people will use to OO_ALLOWED_HOSTS.",
                style_func=self.style.WARNING,
            )
        # Under `up` nobody reads this output, and a password written to it would be lost.
        if descriptor is None and (how_to_log_in := create_first_admin()):
            self.stdout.write(how_to_log_in)
            self.stdout.flush()
        warn_about_key()
        collect_static_files()
        self.stdout.write(f"Serving oO Admin at http://{address.authority(host, listener)}/")
        self.stdout.flush()
        WebServer(listener).run()
