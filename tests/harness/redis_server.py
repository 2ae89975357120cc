"""A throwaway Redis on a free loopback port."""

import socket
import subprocess

from tests.harness.certificates import self_signed
from tests.harness.programs import free_port, require, wait_until


class RedisServer:
    """Use as `with RedisServer(folder) as server`. Inside, it can be stopped and started again, empty."""

    def __init__(self, folder, tls=False):
        self._folder = folder
        self._port = free_port()
        self.url = f"{'rediss' if tls else 'redis'}://127.0.0.1:{self._port}/0"
        self._listen = ["--port", str(self._port)]
        if tls:
            self.certificate = self_signed(folder)
            files = "--tls-cert-file loopback.pem --tls-key-file loopback.key --tls-auth-clients no"
            self._listen = f"--port 0 --tls-port {self._port} {files}".split()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()

    def start(self):
        command = [require("redis-server"), "--bind", "127.0.0.1", *self._listen, "--save", ""]
        self.process = subprocess.Popen(command, cwd=self._folder, stdout=subprocess.DEVNULL)
        wait_until(self._accepts, "Redis to start")

    def stop(self):
        self.process.kill()
        self.process.wait()

    def _accepts(self):
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", self._port)) == 0
