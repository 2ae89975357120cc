"""After `kill -9`, a model is asked again only the one question that it had not yet answered."""

import itertools
import json
import subprocess
import threading
from collections import Counter

import pytest

from tests.drills.runs import QueuedRun
from tests.drills.stacks import Embedded
from tests.harness.model_servers import HANG, AnthropicServer
from tests.harness.programs import OO_ADMIN, environment, oo_admin

pytestmark = pytest.mark.drill

FLAGS = ["--judge=llm", "--n-users=3", "--n-rounds=4", "--policies", "egreedy-v1"]
N_QUESTIONS, STUCK_AT = 12, 8


@pytest.fixture
def model():
    """It hangs on one call. Each answer has its own dwell, the number of its call."""
    numbers = itertools.count(1)

    def script(asked):
        if (number := next(numbers)) == STUCK_AT:
            server.stuck.set()
            return HANG
        return {"action": "snooze", "dwell_ms": number, "reason": "Later."}

    with AnthropicServer(script) as server:
        server.stuck = threading.Event()
        server.settings = server.env | {"OO_LLM_CONCURRENCY": "1"}
        yield server


def assert_paid_once(model, result):
    answered = set(range(1, N_QUESTIONS + 2)) - {STUCK_AT}
    assert Counter(event["dwell_ms"] for event in result["events"]) == Counter(answered)
    assert len(model.asked) == N_QUESTIONS + 1


def test_the_worker_is_killed(model, tmp_path):
    with Embedded(tmp_path, **model.settings) as stack:
        run = QueuedRun(stack, FLAGS)
        try:
            assert model.stuck.wait(60)
            for process in stack.pool():
                process.kill()
            assert run.wait_for_end() == "done", run.log()
            assert_paid_once(model, run.result())
        finally:
            run.close()


def test_the_command_is_killed_and_typed_again(model, tmp_path):
    line = ["simulate", *FLAGS, f"--out={tmp_path}/result.json"]
    with subprocess.Popen([*OO_ADMIN, *line], env=environment(tmp_path, **model.settings)) as first:
        stuck = model.stuck.wait(60)
        first.kill()
    assert stuck

    again = oo_admin(*line, home=tmp_path, env=model.settings)
    assert again.returncode == 0, again.stderr
    assert_paid_once(model, json.loads((tmp_path / "result.json").read_text()))
