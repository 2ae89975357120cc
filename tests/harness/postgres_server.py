"""A throwaway PostgreSQL on a free loopback port. It needs the server's programs, but no system service."""

import os
import pwd
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import psycopg

from tests.harness.programs import free_port, require, wait_until


class PostgresServer:
    """Use as `with PostgresServer() as server`. Inside, it can be stopped and started again."""

    def __enter__(self):
        self._initdb = Path(require("initdb")).resolve()
        self.port = free_port()
        self.url = f"postgresql://oo@127.0.0.1:{self.port}/postgres"
        # Not under pytest's own folder, which another user cannot enter.
        self._folder = Path(tempfile.mkdtemp(prefix="oo-admin-postgres-"))
        self._options = {"cwd": self._folder, "stdin": subprocess.DEVNULL}
        if os.geteuid() == 0:
            # PostgreSQL refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            os.chown(self._folder, nobody.pw_uid, nobody.pw_gid)
            self._options |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        flags = ["--username=oo", "--auth=trust", "--encoding=UTF8", "--locale=C.UTF-8", "--no-sync"]
        subprocess.run([self._initdb, *flags, "data"], check=True, stdout=subprocess.DEVNULL, **self._options)
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        flags = ["-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", "", "-c", "fsync=off"]
        with (self._folder / "log").open("a") as log:
            command = [self._initdb.with_name("postgres"), *flags]
            self._process = subprocess.Popen(command, stdout=log, stderr=log, **self._options)
        wait_until(self._answers, "PostgreSQL to start")

    def stop(self):
        """Stop as in a crash: connections break, and the next start recovers from the log."""
        self._process.send_signal(signal.SIGQUIT)
        self._process.wait(timeout=60)

    def create_database(self, name, folder=None):
        """Returns its URL. With `folder`, its tables are kept there."""
        with psycopg.connect(self.url, autocommit=True) as connection:
            if folder:
                folder.mkdir()
                os.chown(folder, self._folder.stat().st_uid, -1)
                connection.execute(f"CREATE TABLESPACE {name} LOCATION '{folder}'")
            connection.execute(f"CREATE DATABASE {name} TABLESPACE {name if folder else 'DEFAULT'}")
        return self.url.removesuffix("postgres") + name

    def _answers(self):
        assert self._process.poll() is None, f"PostgreSQL exited:\n{(self._folder / 'log').read_text()}"
        try:
            psycopg.connect(self.url).close()
        except psycopg.OperationalError:
            return False
        return True
