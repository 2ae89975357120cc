import json

import pytest

from tests.harness.console import Console

pytestmark = pytest.mark.drill


def test_a_queued_run_through_the_consoles_own_serve_loses_no_decision_and_meets_the_same_world(tmp_path):
    def simulate(*flags):
        out = tmp_path / "result.json"
        done = console.run("simulate", "--n-users=40", "--n-rounds=12", f"--out={out}", *flags)
        assert done.returncode == 0, done.stderr
        assert token not in done.stdout + done.stderr + out.read_text()
        return json.loads(out.read_text())

    with Console(tmp_path / "home") as console:
        token = console.run("token", "admin").stdout.strip()
        local = simulate()
        served = simulate("--queue", f"--ml-url=http://admin:{token}@127.0.0.1:{console.port}/serve")
    assert token not in console.output
    for calls in served["services"].values():
        assert (calls["failures"], calls["reward"]["answers"]) == ({}, 40 * 12)

    def worlds(result):
        return [(event["user_id"], event["hour"], event["day_of_week"]) for event in result["events"]]

    assert worlds(served) == worlds(local)
