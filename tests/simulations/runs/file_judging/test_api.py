"""Judging a run by file, by token."""

import pytest

from oo_admin.jobs.execution import execute_here
from oo_admin.jobs.models import Job
from simulations.runs.judges.by_file.responses import MAX_BYTES
from tests.harness.api import Caller, refusal
from tests.harness.runs import finished_run

pytestmark = pytest.mark.django_db


def test_a_script_judges_each_wave_until_the_run_is_done(staff_client):
    api, run = Caller("analyst"), finished_run(judge="file", n_rounds=2, wave_rounds=1)
    path, sent = f"/runs/{run.pk}", []
    for wave in (1, 2):
        requests = api.get(f"{path}/requests")
        assert requests == staff_client.get(f"{path}/requests.json").json()
        sent.append({each["id"]: "dismiss" for each in requests})
        first, again = (api("POST", f"{path}/responses", sent[-1]).json() for _ in range(2))
        assert first == {"wave": wave, "given": len(requests), "missing": 0, "is_repeat": False}
        assert again == first | {"is_repeat": True}
        execute_here(Job.objects.get(pk=run.pk))

    assert {each["mean_reward"] for each in api.get(f"{path}/result")["summary"].values()} == {-1}
    refusal(api("GET", f"{path}/requests"), 409)
    assert "earlier wave" in refusal(api("POST", f"{path}/responses", sent[0]), 409)["detail"]


def test_bad_or_missing_responses_are_listed_and_nothing_is_applied():
    api, path = Caller("analyst"), f"/runs/{finished_run(judge='file', n_rounds=2).pk}"
    first, *others = (each["id"] for each in api.get(f"{path}/requests"))
    problems = refusal(api("POST", f"{path}/responses", {first: "shrug"}), 422)["detail"].splitlines()
    assert (first in problems[0], problems[1][:21]) == (True, "Responses are missing")
    assert "(?allow_missing=true)" in problems[1]
    refusal(api("POST", f"{path}/responses", " " * (MAX_BYTES + 1)), 413)
    assert api.get(path)["status"] == "waiting"

    # Larger than any other JSON body may be.
    padded = f'{{"{first}": "done"}}' + " " * 2**22
    assert api("POST", f"{path}/responses?allow_missing=true", padded).json()["missing"] == len(others)
