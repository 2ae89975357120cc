"""Experiments and calibrations, by token."""

import json
from uuid import uuid4

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from oo_admin.jobs.execution import execute_here
from oo_admin.jobs.models import Job
from simulations.experiments.forms import RealForm, SimulatedForm
from simulations.experiments.models import Experiment
from tests.harness.api import Caller, refusal
from tests.harness.experiments import (
    observed,
    real_experiment,
    results_file,
    simulated_experiment,
    with_a_round,
)

pytestmark = pytest.mark.django_db

REAL = {"source": "real", "treatments": ["new"], "metric": "revenue"}
SIMULATED = {"treatments": ["priority-first", "linucb-v1"]}


@pytest.fixture
def api():
    return Caller("analyst")


def finished(api, response):
    assert response.status_code == 201, response.content
    execute_here(Job.objects.get(pk=response.json()["id"]))
    state = api.get(f"http://testserver{response['Location']}")
    assert state["status"] == "done", state
    return state


@pytest.mark.parametrize(
    ("form", "typed", "body"),
    [(SimulatedForm, {}, SIMULATED), (RealForm, REAL | {"treatments": "new", "seed": 1}, REAL | {"seed": 1})],
)
def test_what_is_left_out_is_as_on_the_page(api, staff_client, form, typed, body):
    shown = {field.name: field.value() for field in form() if field.value() is not None}
    staff_client.post(f"/experiments/new/?source={form.source}", shown | typed)
    by_page = api.get(f"/experiments/{Experiment.objects.get().pk}")
    by_api, again = (api("POST", "/experiments", body, idempotency_key="k").json() for _ in range(2))

    assert by_api == again
    assert by_api["settings"] == by_page["settings"] | {"experiment_id": by_api["id"]}
    assert (by_api["simulation"], by_api["name"]) == (by_page["simulation"], by_page["name"])
    assert [each["id"] for each in api.every_item("/experiments?q=analyst&limit=1")] == [by_api["id"]]


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"treatments": ["nobody"]}, "treatments"),
        (SIMULATED | {"control": "oracle"}, "control"),
        (SIMULATED | {"scenario": "nowhere"}, "scenario"),
        (SIMULATED | {"metric": "revenue"}, "metric"),
        (SIMULATED | {"sizes": [10]}, "sizes"),
        (SIMULATED | {"visit_tips": 0}, "visit_tips"),
        (SIMULATED | {"calibration": str(uuid4())}, "calibration"),
        (REAL | {"scenario": "default"}, "scenario"),
        (REAL | {"metric": None}, "metric"),
        (REAL | {"treatments": ["Control"]}, "treatments"),
        (REAL | {"min_lift": -1}, "min_lift"),
        (REAL | {"rounds": 3}, "rounds"),
    ],
)
def test_a_bad_experiment_names_its_field(api, body, field):
    assert list(refusal(api("POST", "/experiments", body), 422)["fields"]) == [field]
    assert not Experiment.objects.exists()


def test_a_round_is_started_once_and_can_be_cancelled_retried_and_read(api):
    path = f"/experiments/{simulated_experiment(n_rounds=2).pk}"
    refusal(api("GET", f"{path}/job"), 404)
    refusal(api("POST", f"{path}/rounds/2/advance", {}), 409)
    refusal(api("POST", f"{path}/rounds/1/assignments", {"rows": [{"visitor_id": "a"}]}), 409)
    started = api("POST", f"{path}/rounds/1/advance", {"to_the_end": True}, idempotency_key="k")
    refusal(api("POST", f"{path}/rounds/1/advance", {}), 409)
    refusal(api("DELETE", path), 409)
    refusal(api("GET", f"{path}/rounds/1"), 404)
    assert [api("POST", f"{path}/job/{verb}").json()["status"] for verb in ("cancel", "retry")] == [
        "cancelled",
        "queued",
    ]
    job = finished(api, started)

    assert api("POST", f"{path}/rounds/1/advance", {"to_the_end": True}, idempotency_key="k").json() == job
    state, second = api.get(path), api.get(f"{path}/rounds/2")["report"]
    assert (job["rounds"], state["n_rounds"], state["next_round"]) == ([1, 2], 2, None)
    assert (second["total_visitors"], second["summary"]) == (200, state["summary"])
    assert api("DELETE", path).status_code == 204
    refusal(api("GET", path), 404)


def test_visitors_are_assigned_as_on_the_page_and_their_rows_come_back_as_results(api, staff_client):
    path = f"/experiments/{real_experiment().pk}/rounds/1"
    visitors = [{"visitor_id": f"={each}", "age": each % 50 + 0.125} for each in range(200)]
    text = "visitor_id,age\n" + "".join(f"{each['visitor_id']},{each['age']}\n" for each in visitors)
    rows = api("POST", f"{path}/assignments", {"rows": visitors}).json()["rows"]
    as_csv = api.send_file(
        f"{path}/assignments?format=csv", SimpleUploadedFile("v.csv", text.encode())
    ).getvalue()
    by_page = staff_client.post(f"{path}/assignments/", {"file": SimpleUploadedFile("v.csv", text.encode())})

    assert as_csv == by_page.getvalue()
    assert [f'"{each["treatment"]}"' for each in rows] == [
        line.split(",")[2] for line in as_csv.decode().splitlines()[1:]
    ]
    assert (rows[0]["visitor_id"], rows[0]["propensity_new"]) == ("=0", 0.25)
    assert api.get(f"{path}/plan") == json.loads(staff_client.get(f"{path}/plan.json").getvalue())

    results = {
        "rows": [each | {"outcome": int(each["treatment"] == "new") + at % 2} for at, each in enumerate(rows)]
    }
    preview = api("POST", f"{path}/results/preview", results).json()
    assert (preview["n_visitors"], preview["covariates"][0]["is_numeric"], Job.objects.count()) == (
        200,
        True,
        0,
    )
    job = finished(api, api("POST", f"{path}/results", results, idempotency_key="k"))
    assert api.get(path)["report"]["lifts"][0]["observed"]["value"] == pytest.approx(1, abs=0.2)
    assert api("POST", f"{path}/results", results, idempotency_key="k").json() == job
    refusal(api("POST", f"{path}/results", results), 409)


def test_a_file_of_results_is_read_by_its_mapping_or_refused_with_its_row(api):
    experiment = real_experiment()
    path, data = f"/experiments/{experiment.pk}/rounds/1", observed(experiment.state().plan)
    bad = api.send_file(f"{path}/results", results_file(data, outcome=["x"] * 200))
    assert refusal(bad, 422)["fields"]["file"].startswith("Row 2, column 'outcome'")
    split = api.send_file(f"{path}/results", results_file(data), {"mapping": {"split": "old=0.5,other=0.5"}})
    assert list(refusal(split, 422)["fields"]) == ["mapping.split"]
    empty = api.send_file(f"{path}/results", results_file(data, outcome=["", *data.outcome[1:]]))
    assert "(`mapping.empty_as_zero`: true)" in refusal(empty, 422)["detail"]

    mapping = {"outcome": "spend", "covariates": []}
    finished(
        api,
        api.send_file(f"{path}/results", results_file(data, spend=2 * data.outcome), {"mapping": mapping}),
    )
    [stored] = Experiment.objects.get().data_so_far()
    assert (stored.outcome.sum(), stored.covariates) == (pytest.approx(2 * data.outcome.sum()), {})
    assert api.get(path)["file_name"] == "round.csv"


def test_cells_and_the_cap_are_changed_for_the_next_round_only_by_its_number(api):
    path = f"/experiments/{with_a_round(real_experiment()).pk}"
    planned, cells = api.get(path)["next_cells"], {"control": 0.25, "explore": 0.75, "optimized": 0}
    assert api("PUT", f"{path}/rounds/2/cells", {"cells": cells}).json()["next_cells"] == cells
    assert api("PUT", f"{path}/rounds/2/cells", {"cells": None}).json()["next_cells"] == planned
    for what, body in (
        ("cells", {"cells": {"explore": 0.5}}),
        ("cells", {"cells": {}}),
        ("cap", {"outcome_cap": 0}),
    ):
        assert list(refusal(api("PUT", f"{path}/rounds/2/{what}", body), 422)["fields"]) == list(body)
    refusal(api("PUT", f"{path}/rounds/1/cells", {"cells": cells}), 409)
    refusal(api("PUT", f"{path}/rounds/1/cap", {"outcome_cap": 1.5}), 409)

    job = api("PUT", f"{path}/rounds/2/cap", {"outcome_cap": 1.5}).json()["job"]
    execute_here(Job.objects.get(pk=job["id"]))
    assert (job["rounds"], api.get(f"{path}/rounds/1")["report"]["outcome_cap"]) == ([], 1.5)


def test_a_calibration_takes_after_an_experiment_and_is_then_chosen_for_it(api, staff_client):
    real, simulated = real_experiment(), simulated_experiment()
    small = {
        "experiment": str(real.pk),
        "n_experiments": 2,
        "n_rounds": 1,
        "n_visitors": 60,
        "forest": "small",
    }
    for field, changes in {
        "metric": {"experiment": str(simulated.pk), "metric": "revenue"},
        "experiment": {"experiment": str(uuid4())},
        "n_experiments": {"n_experiments": 1},
    }.items():
        assert list(refusal(api("POST", "/calibrations", small | changes), 422)["fields"]) == [field]
    started = api("POST", "/calibrations", small)
    path, chosen = f"/calibrations/{started.json()['id']}", {"calibration": started.json()["id"]}
    refusal(api("DELETE", path), 409)
    refusal(api("GET", f"{path}/result"), 409)
    refusal(api("PUT", f"/experiments/{real.pk}/rounds/1/calibration", chosen), 422)
    state, coverage = finished(api, started), api.get(f"{path}/result")

    assert (state["metric"], state["n_treatments"], api.every_item("/calibrations?q=revenue")) == (
        "revenue",
        2,
        [state],
    )
    assert coverage == json.loads(staff_client.get(f"{state['url']}map.json").getvalue())
    unsuited = api("PUT", f"/experiments/{simulated.pk}/rounds/1/calibration", chosen)
    assert list(refusal(unsuited, 422)["fields"]) == ["calibration"]
    assert api("PUT", f"/experiments/{real.pk}/rounds/1/calibration", chosen).json().items() >= chosen.items()
    assert api("DELETE", path).status_code == 204
    assert api.get(f"/experiments/{real.pk}")["settings"]["calibration"] == coverage


def test_users_who_remember_are_refused(api):
    answer = api("POST", "/experiments", SIMULATED | {"scenario": "backlog"})
    assert "could not see them tire or leave" in str(refusal(answer, 422))
