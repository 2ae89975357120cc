import pytest
from django.contrib.admin.models import LogEntry
from django.urls import reverse

from oo_admin.audit import Action
from oo_admin.jobs import services as job_services
from oo_admin.jobs.execution import execute_here
from oo_admin.jobs.models import Job
from oo_admin.models import lock_row
from simulations.runs.models import Run
from simulations.sweeps import services as sweep_services
from simulations.sweeps.models import Sweep, SweepShard
from tests.harness.api import Caller, changed, made, refusal
from tests.harness.pages import words
from tests.harness.sweeps import finished_sweep, unfinished_sweep

pytestmark = pytest.mark.django_db

SIZES = {"n_users": 20, "n_rounds": 4, "tasks_per_round": 8, "seed": 3, "min_effect": 0.01}
BODY = {"policy": "egreedy-v1", "values": {"epsilon": [0.5, 1e-05]}, "baseline": "random", **SIZES}


@pytest.fixture
def analyst():
    return Caller("analyst")


def test_a_sweep_is_the_one_that_the_form_starts_and_says_what_its_page_says(analyst, staff_client):
    state = made(analyst, "/sweeps", BODY)
    sweep, path = Sweep.objects.get(), f"/sweeps/{state['id']}"
    form = {"policy": "egreedy-v1", "values.epsilon": "0.5 1e-5", "baseline": "random", "scenario": "default"}
    staff_client.post(reverse("sweeps:new"), form | SIZES)
    assert Sweep.objects.exclude(pk=sweep.pk).get().frozen_config == sweep.frozen_config
    refusal(analyst("GET", f"{path}/result"), 409)

    execute_here(sweep.job)
    execute_here(Run.objects.get(pk=analyst.get(path)["confirmation_id"]).job)

    state, result = analyst.get(path), analyst.get(f"{path}/result")
    assert result["sentence"] in words(staff_client.get(sweep.get_absolute_url()))
    assert [each["values"] for each in result["settings"] if each["is_best"]] == [state["best"]]
    listed = analyst.every_item(f"/sweeps?outcome={result['outcome']}&q=egreedy")
    assert listed == [state]
    assert analyst.every_item("/sweeps?q=linucb") == []
    sheet = staff_client.get(reverse("sweeps:csv", args=[sweep.pk]))
    assert analyst("GET", f"{path}/settings.csv").getvalue() == sheet.getvalue()


@pytest.mark.parametrize("by_page", [False, True])
@pytest.mark.parametrize(("verb", "module"), [("confirm", sweep_services), ("retry", job_services)])
def test_a_sweep_that_is_deleted_during_the_request_is_a_404(
    analyst, staff_client, monkeypatch, verb, module, by_page
):
    sweep = finished_sweep()

    def after_a_deletion(row):
        Job.objects.filter(pk=sweep.pk).delete()
        lock_row(row)

    monkeypatch.setattr(module, "lock_row", after_a_deletion)
    if by_page:
        page = {"confirm": "sweeps:confirm", "retry": "jobs:retry"}[verb]
        assert staff_client.post(reverse(page, args=[sweep.pk])).status_code == 404
    else:
        assert "just been deleted" in refusal(analyst("POST", f"/sweeps/{sweep.pk}/{verb}"), 404)["detail"]


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"values": {"epsilon": [2]}}, "values.epsilon"),
        ({"values": {"epsilon": ["0.1"]}}, "values.epsilon.0"),
        ({"values": {"alpha": [1]}}, "values.alpha"),
        ({"values": {}}, "values"),
        ({"baseline": "nobody"}, "baseline"),
        ({"n_users": 0}, "n_users"),
        ({"scenario": {"name": "bare"}}, "scenario.personas"),
        ({"name": "a\0b"}, "name"),
        ({"judge": "llm"}, "judge"),
    ],
)
def test_bad_input_is_named_and_starts_nothing(analyst, change, field):
    assert field in refusal(analyst("POST", "/sweeps", BODY | change), 422)["fields"]
    assert not Sweep.objects.exists()


def test_a_deleted_confirmation_is_started_again_once(analyst):
    sweep = finished_sweep(n_rounds=2)
    sweep.confirmation.job.delete()
    ids = {changed(analyst, "POST", f"/sweeps/{sweep.pk}/confirm")["confirmation_id"] for _ in range(2)}
    assert ids == {str(Run.objects.get().pk)}
    refusal(analyst("POST", f"/sweeps/{finished_sweep({'epsilon': '0.1'}, n_rounds=2).pk}/confirm"), 409)


def test_deleting_keeps_the_confirming_run_and_waits_for_the_job(analyst, staff_client):
    queued, sweep = unfinished_sweep(), finished_sweep(n_rounds=2)
    assert "Cancel it first" in refusal(analyst("DELETE", f"/sweeps/{queued.pk}"), 409)["detail"]
    assert "Cancel it first" in words(
        staff_client.post(reverse("sweeps:delete", args=[queued.pk]), follow=True)
    )

    assert analyst("DELETE", f"/sweeps/{sweep.pk}").status_code == 204
    refusal(analyst("DELETE", f"/sweeps/{sweep.pk}"), 404)
    assert not SweepShard.objects.exists()
    assert sweep.best_setting in LogEntry.objects.get(action_flag=Action.DELETED).change_message
    assert staff_client.get(sweep.confirmation.get_absolute_url()).status_code == 200

    analyst("POST", f"/sweeps/{queued.pk}/cancel")
    assert staff_client.post(reverse("sweeps:delete", args=[queued.pk])).url == reverse("sweeps:list")
    assert not Sweep.objects.exists()
