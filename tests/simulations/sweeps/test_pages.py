import csv
import re

import pytest
from django.contrib.admin.models import LogEntry

from oo_admin.jobs import transitions
from oo_admin.jobs.models import Status
from oo_admin.jobs.services import cancel_job
from simulations.runs.models import Run
from simulations.sweeps.charts import calls_for_log
from simulations.sweeps.models import Sweep
from tests.harness.pages import charts, words
from tests.harness.sweeps import finished_sweep

FORM = {
    "policy": "linucb-v1", "values.alpha": "0.1, 1", "scenario": "default", "n_users": 10, "n_rounds": 3,
    "tasks_per_round": 8, "seed": 1, "min_effect": 0.01, "once": "token",
}  # fmt: skip


def test_a_form_sent_twice_starts_one_audited_sweep(staff_client):
    staff_client.post("/sweeps/new/", FORM | {"name": "<b>mine</b>"})
    page = staff_client.post("/sweeps/new/", FORM | {"name": "<b>mine</b>"}, follow=True)
    sweep = Sweep.objects.get()
    assert sweep.config.baseline == "linucb-v1"
    assert LogEntry.objects.get().object_id == str(sweep.pk)
    assert f"/jobs/{sweep.pk}/" in page.text
    assert "<b>mine</b>" in words(page)
    assert "<b>mine</b>" in words(staff_client.get("/sweeps/?q=linucb&sort=verdict"))
    assert staff_client.get(f"/sweeps/{sweep.pk}/settings.csv").status_code == 404


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"values.alpha": "0,5"}, "“0,5” is ambiguous"),
        ({"values.alpha": "1\0"}, "Null characters"),
        ({"values.alpha": ""}, "Give values for one or two parameters"),
        ({"values.epsilon": "0.1"}, "linucb-v1 has no parameter 'epsilon'"),
        ({"policy": "random"}, "not one of the available choices"),
        ({"n_users": 10**30}, "1,?000,?000"),
    ],
)
def test_bad_input_is_explained_and_starts_nothing(staff_client, change, message):
    form = staff_client.post("/sweeps/new/", FORM | change).context["form"]
    [[error]] = form.errors.values()
    assert re.search(message, error)
    assert not Sweep.objects.exists()


def test_the_form_offers_the_chosen_policys_parameters(staff_client):
    text = words(staff_client.get("/sweeps/new/?policy=egreedy-v1"))
    assert "Values of ε" in text
    assert "From 0 to 1. Left empty, it stays at 0.1." in text
    assert "Values of α" not in text


def test_the_plot_and_the_csv_hold_each_settings_figures(staff_client):
    sweep = finished_sweep({"epsilon": "0.2 0.6", "ridge": "0.1 1 10"}, n_users=30, n_rounds=5)
    points = {tuple(sweep.config.values(index)): each for index, each in enumerate(sweep.result.points)}
    [figure] = charts(staff_client.get(sweep.get_absolute_url())).values()
    assert figure["layout"]["xaxis"]["type"] == "log"
    for line, epsilon in zip(figure["data"], (0.2, 0.6), strict=True):
        assert line["name"] == f"ε = {epsilon}"
        assert line["x"] == pytest.approx([0.1, 1, 10], rel=0.05)
        for x, y, margin in zip((0.1, 1, 10), line["y"], line["error_y"]["array"], strict=True):
            assert (y - margin, y + margin) == pytest.approx(points[x, epsilon].interval)

    text = staff_client.get(f"/sweeps/{sweep.pk}/settings.csv").getvalue().decode("utf-8-sig")
    header, *rows = csv.reader(text.splitlines(), quoting=csv.QUOTE_NONNUMERIC)
    assert header[:3] == ["ridge", "epsilon", "difference"]
    assert {tuple(row[:2]): row[2] for row in rows} == {key: each.difference for key, each in points.items()}


@pytest.mark.parametrize(
    ("values", "log"),
    [([0, 0.01, 0.1, 1], True), ([0.1, 0.3, 1, 3], True), (list(range(1, 21)), False), ([1, 100], False)],
)
def test_the_axis_is_logarithmic_when_the_values_go_by_ratio(values, log):
    assert calls_for_log(values) is log


def test_the_page_follows_the_confirming_run_whatever_becomes_of_it(staff_client):
    sweep = finished_sweep(n_rounds=2)
    run = sweep.confirmation

    def shown():
        text = words(staff_client.get(sweep.get_absolute_url()))
        assert "better" not in text.lower()
        return text

    assert "now being tried on fresh users" in shown()
    cancel_job(run.job, None)
    assert "its run on fresh users was cancelled. Retry" in shown()
    transitions.end(run.job, Status.FAILED, "No memory.")
    assert "its run on fresh users failed" in shown()
    run.job.delete()
    assert "was deleted" in shown()

    for _ in range(2):
        staff_client.post(f"/sweeps/{sweep.pk}/confirm/")
    assert Run.objects.get().config == run.config
    assert "now being tried" in shown()
