"""A throwaway Redis on a free loopback port."""

import socket
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass

from tests.harness.programs import free_port, require, wait_until


@dataclass(frozen=True)
class RedisServer:
    url: str
    process: subprocess.Popen


@contextmanager
def redis_server(folder):
    port = free_port()
    command = [require("redis-server"), "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:
        try:
            wait_until(lambda: _accepts(port), "Redis to start")
            yield RedisServer(f"redis://127.0.0.1:{port}/0", process)
        finally:
            process.kill()


def _accepts(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0
