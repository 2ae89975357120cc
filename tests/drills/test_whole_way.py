"""The example script against a real console, with every answer held to that console's OpenAPI document."""

import json
import runpy
from pathlib import Path

import httpx
import pyarrow.parquet as pq
import pytest

from simulations import evaluate_log
from tests.harness.console import Console
from tests.harness.openapi import Document

pytestmark = pytest.mark.drill

SCRIPT = Path(__file__).resolve().parents[2] / "examples/whole_way.py"


def test_a_token_takes_a_policy_from_a_scenario_to_promotion_and_export(tmp_path):
    example, out, checked = runpy.run_path(str(SCRIPT)), tmp_path / "decisions.parquet", set()

    def check(response):
        request = response.request
        checked.add(document.operation(request.method, request.url.path) and request.url.path.split("/")[3])
        document.check(
            request.method,
            request.url.path,
            response.status_code,
            response.headers["Content-Type"],
            response.read(),
        )

    with Console(tmp_path / "home") as console:
        token = {"Authorization": f"Bearer {console.run('token', 'admin').stdout.strip()}"}
        with httpx.Client(base_url=console.url, headers=token, timeout=60) as client:
            document = Document(client.get("/api/v1/openapi.json").json())
            client.event_hooks["response"] = [check]
            example["whole_way"](example["Console"](client), out)
            [trial] = client.get("/api/v1/trials").json()["items"]
            active = client.get(f"/api/v1/policies/{trial['challenger']}").json()
        console.run("logs", "evaluate", out, "--out", tmp_path / "estimate.json")

    assert checked >= {"scenarios", "trainings", "runs", "trials", "promotions", "served-decisions"}
    assert (trial["status"], active["active"], active["algorithm"]) == ("promoted", True, "trained")
    decisions = pq.read_table(out)
    assert (decisions.num_rows, decisions["reward"].null_count) == (100, 0)
    assert set(decisions["policy"].to_pylist()) == {"egreedy-v1", active["name"]}
    assert evaluate_log(out).to_dict() == json.loads((tmp_path / "estimate.json").read_text())
