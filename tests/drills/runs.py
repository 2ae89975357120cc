"""A run on a stack, as a person would start, follow, cancel and retry it."""

import json
import subprocess
import uuid
from datetime import datetime
from http.cookiejar import CookieJar
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

from django.urls import reverse

from tests.drills.faults import FAULTY_SHARD
from tests.drills.stacks import PASSWORD
from tests.harness.programs import OO_ADMIN, environment, oo_admin, wait_until

N_SHARDS = 8
FLAGS = ["--n-users=2000", "--n-rounds=4", "--policies", "egreedy-v1", "thompson-v1"]


def comparable(path):
    """A result file, events included, without what differs between any two runs."""
    result = json.loads(path.read_text())
    return {name: result[name] for name in result.keys() - {"run_id", "started_at", "finished_at"}}


class QueuedRun:
    """`oo-admin simulate --queue`, which goes on waiting while the drill does its harm."""

    def __init__(self, stack, flags=FLAGS):
        self._stack = stack
        self._out = stack.folder / f"{uuid.uuid4()}.json"
        self.command = subprocess.Popen(
            [*OO_ADMIN, "simulate", "--queue", *flags, f"--out={self._out}"],
            env=environment(stack.home) | stack.env,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.id = self.command.stdout.readline().strip()
        assert self.id, self.command.communicate()[1]
        self._key = f"'{uuid.UUID(self.id).hex}'"

    def job(self, field):
        return self._stack.column(f"SELECT {field} FROM jobs_job WHERE id = {self._key}")[0]

    def log(self):
        return "\n".join(self._stack.column(f"SELECT message FROM jobs_logline WHERE job_id = {self._key}"))

    def seconds_queued(self):
        created, started = (datetime.fromisoformat(str(self.job(at))) for at in ("created_at", "started_at"))
        return (started - created).total_seconds()

    def trace(self, what):
        return self._stack.faults.trace(self.id, what)

    def shards_begun(self):
        return sorted(line.shard for line in self.trace("began"))

    def wait_until_held(self):
        """Returns the trace of the two shards that are computed but not saved."""
        wait_until(lambda: len(self.trace("held")) == 2, "both workers to hold a shard")
        assert self.job("steps_done") == FAULTY_SHARD
        return self.trace("held")

    def release(self):
        self._stack.faults.lift(self.id)

    def wait_for_end(self, timeout=60):
        wait_until(lambda: self.job("status") not in ("queued", "running"), "the run to end", timeout)
        return self.job("status")

    def result(self):
        """What the waiting command wrote."""
        assert self.command.wait(timeout=60) == 0, self.command.stderr.read()
        return comparable(self._out)

    def stored_result(self):
        stack = self._stack
        done = oo_admin("result", self.id, f"--out={self._out}", home=stack.home, env=stack.env)
        assert done.returncode == 0, done.stderr
        return comparable(self._out)

    def close(self):
        self.release()
        with self.command:
            self.command.kill()


class Visitor:
    """The admin, logged in to a stack's web server."""

    def __init__(self, stack):
        self._url = f"http://127.0.0.1:{stack.port}"
        self._cookies = CookieJar()
        self._opener = build_opener(ProxyHandler({}), HTTPCookieProcessor(self._cookies))
        self.get(reverse("login"))
        self._post(reverse("login"), username="admin", password=PASSWORD)

    def get(self, path, data=None):
        with self._opener.open(self._url + path, data, timeout=60) as reply:
            return reply.read().decode()

    def press(self, button, run):
        self._post(reverse(f"jobs:{button}", args=[run.id]))

    def _post(self, path, **fields):
        token = next(cookie.value for cookie in self._cookies if cookie.name == "csrftoken")
        self.get(path, urlencode({"csrfmiddlewaretoken": token, **fields}).encode())
