"""Where the console listens, and the names it answers to."""

import errno
import http.client
import ipaddress
import os
import socket
import time
from contextlib import closing

from django.conf import settings

from oo_admin.commands import BadInput


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        address = socket.getaddrinfo(host, port, family, socket.SOCK_STREAM)[0][4]
    except (OSError, UnicodeError) as error:
        raise BadInput(f"--host {host!r} is not an address or a known host name.") from error
    try:
        return socket.create_server(address, family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise BadInput(f"Port {port} on {host} is already in use. Choose another with --port.") from error
        raise BadInput(
            f"Cannot listen on --host {host} --port {port}: {os.strerror(error.errno or 0)}."
        ) from error


def listens_everywhere(listener: socket.socket) -> bool:
    return ipaddress.ip_address(listener.getsockname()[0]).is_unspecified


def allowed_hosts(host: str, listener: socket.socket) -> list[str]:
    """The configured names, and those that `--host` implies."""
    implied = [host, socket.gethostname()] if listens_everywhere(listener) else [host]
    return list(dict.fromkeys([*settings.ALLOWED_HOSTS, *map(_as_in_url, implied)]))


def authority(host: str, listener: socket.socket) -> str:
    """The host and port at which a browser on this machine finds the console."""
    if listens_everywhere(listener):
        host = "::1" if listener.family == socket.AF_INET6 else "127.0.0.1"
    return f"{_as_in_url(host)}:{listener.getsockname()[1]}"


def wait_for_answer(host_and_port: str) -> None:
    while True:
        try:
            with closing(http.client.HTTPConnection(host_and_port)) as connection:
                connection.request("GET", "/")
                connection.getresponse().read()
        except (OSError, http.client.HTTPException):
            time.sleep(0.1)
        else:
            return


def _as_in_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host
