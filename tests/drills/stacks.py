"""The two ways to run the console, behind one interface. Each does two steps at a time."""

import os
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing, contextmanager, nullcontext, suppress

import psutil
import psycopg
import redis

from tests.drills.faults import Faults
from tests.harness.console import Console, still_running
from tests.harness.programs import OO_ADMIN, environment, free_port, wait_until

PASSWORD = "a-password-for-drills"


class Stack:
    def __init__(self, folder, env):
        self.folder = folder
        self.faults = Faults(folder / "faults")
        self.env = {"OO_ADMIN_PASSWORD": PASSWORD, **self.faults.env, **env}
        self.port = free_port()

    def __enter__(self):
        try:
            self.start()
            wait_until(lambda: len(self.pool()) == 2, "both pool processes", timeout=120)
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *error):
        self.kill()

    def pool(self):
        return still_running(child for worker in self.workers() for child in worker.children())

    def column(self, query):
        with closing(self.connect()) as database:
            return [row[0] for row in database.execute(query)]


class Embedded(Stack):
    """`up`, with SQLite and the embedded broker."""

    def __init__(self, folder, home=None, **env):
        super().__init__(folder, env)
        self.home = home or folder / "home"
        self._queue = self.home / "queue"
        self._console = Console(self.home, password=PASSWORD, port=self.port, env=self.env)

    def start(self):
        self._console.start()

    def kill(self):
        if self._console.process.poll() is None:
            tree = self._console.tree()
            self._console.stop(signal.SIGKILL)
            wait_until(lambda: not still_running(tree), "the children of `up` to die with it")

    def workers(self):
        return [self._console.child("worker")]

    def connect(self):
        return sqlite3.connect(self.home / "oo-admin.sqlite3", timeout=30)

    @contextmanager
    def outside_writes(self):
        """Meanwhile no other process is inside a write, where SQLite cannot recover from a freeze."""
        with closing(self.connect()) as database:
            database.execute("BEGIN IMMEDIATE")
            yield

    def messages(self):
        return list(self._queue.glob("*.msg"))

    def double_messages(self):
        for message in self.messages():
            shutil.copy(message, message.with_name(f"0{message.name}"))

    def flush_broker(self):
        shutil.rmtree(self._queue)

    @contextmanager
    def broker_down(self):
        shutil.rmtree(self._queue, ignore_errors=True)
        self._queue.touch()
        try:
            yield
        finally:
            self._queue.unlink()


class Distributed(Stack):
    """`web`, two `worker`s and `beat` on PostgreSQL and Redis, each with a home of its own."""

    outside_writes = nullcontext

    def __init__(self, folder, database_url, broker, **env):
        super().__init__(folder, {"DATABASE_URL": database_url, "REDIS_URL": broker.url, **env})
        self.home = folder / "client"
        self._broker = broker
        self._redis = redis.Redis.from_url(broker.url)
        self._processes = {}

    def start(self):
        worker = ["worker", "--workers=1"]
        commands = {"web": ["web", f"--port={self.port}"], "beat": ["beat"], "one": worker, "two": worker}
        for name, arguments in commands.items():
            with (self.folder / f"{name}.log").open("a") as log:
                self._processes[name] = subprocess.Popen(
                    [*OO_ADMIN, *arguments],
                    env=environment(self.folder / name) | self.env,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    process_group=0,
                )

    def kill(self):
        while self._processes:
            _, process = self._processes.popitem()
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def workers(self):
        return [psutil.Process(self._processes[name].pid) for name in ("one", "two")]

    def connect(self):
        return psycopg.connect(self.env["DATABASE_URL"], autocommit=True)

    def messages(self):
        return self._redis.lrange("celery", 0, -1)

    def double_messages(self):
        self._redis.lpush("celery", *self.messages())

    def flush_broker(self):
        self._redis.flushall()

    @contextmanager
    def broker_down(self):
        self._broker.stop()
        try:
            yield
        finally:
            self._broker.start()
