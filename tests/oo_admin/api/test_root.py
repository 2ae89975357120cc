import pytest

from simulations.runs.models import Run
from tests.harness.api import Caller, refusal


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "words"),
    [
        ("POST", "/runs", '{"seed": ', 400, "line 1"),
        ("POST", "/runs", b"\xff", 400, "not JSON"),
        ("POST", "/runs", '{"name": "\\ud800"}', 400, "not JSON"),
        pytest.param("POST", "/runs", "[" * 100_000, 400, "recursion", id="deep"),
        pytest.param("POST", "/runs", " " * 3_000_000, 413, "bytes", id="oversize"),
        pytest.param("POST", "/scenarios", "[" + "1," * 20_000 + "1]", 413, "20,000 values", id="many"),
        ("POST", "/runs", "", 422, "JSON object"),
        ("POST", "/runs", "[]", 422, "JSON object"),
        ("POST", "/runs", "null", 422, "JSON object"),
        ("POST", "/runs/", "{}", 404, "closing slash"),
        ("GET", "", "", 404, "no such path"),
        ("GET", "/runs/7", "", 404, "UUID"),
        ("GET", "/runs/00000000-0000-0000-0000-000000000000", "", 404, "no run"),
        ("DELETE", "/runs", "", 405, "Allow"),
    ],
)
def test_every_error_is_json_in_one_shape(method, path, body, status, words, db):
    assert words in refusal(Caller("analyst")(method, path, body), status)["detail"]
    assert not Run.objects.exists()


def test_a_failure_of_the_server_is_json_that_gives_nothing_away(db, monkeypatch):
    monkeypatch.setattr("simulations.runs.api.listed_runs", lambda: 1 / 0)
    caller = Caller("viewer")
    caller.client.raise_request_exception = False
    assert "zero" not in refusal(caller("GET", "/runs"), 500)["detail"]


def test_the_schema_has_every_status_and_asks_for_a_token_everywhere(db):
    schema = Caller("viewer").get("/openapi.json")
    statuses = schema["components"]["schemas"]["RunState"]["properties"]["status"]["enum"]
    assert statuses == ["queued", "running", "waiting", "done", "failed", "cancelled"]
    assert "/api/v1/runs/{id}/result" in schema["paths"]
    assert all(each["security"] for path in schema["paths"].values() for each in path.values())
