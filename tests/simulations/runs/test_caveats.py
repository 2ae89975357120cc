"""A failed conformance check, wherever the verdict goes."""

from importlib import import_module
from random import Random

import pytest
from django.apps import apps
from django.core.management import call_command
from django.urls import reverse

from oo_admin.alerts.models import Alert
from oo_admin.jobs.execution import execute_here
from policies.algorithms.catalog import REMOTE, PolicySpec
from policies.remote.conformance import grades, probes, work
from policies.remote.conformance.models import ConformanceCheck
from policies.remote.service import read_service
from policies.services import register
from simulations.runs.models import Run
from simulations.runs.selectors import result_of
from tests.harness.api import Caller
from tests.harness.findings import closed_night
from tests.harness.pages import words
from tests.harness.policy_service import PolicyService
from tests.harness.runs import finished_run
from tests.harness.schedules import small_schedule

pytestmark = pytest.mark.django_db

FAILED = "behind theirs failed its conformance check"


@pytest.fixture
def service(monkeypatch):
    coins = Random(0)
    monkeypatch.setattr(work, "Random", lambda: coins)
    with PolicyService() as running:
        register(PolicySpec(name="theirs", algorithm=REMOTE, remote=read_service(running.url).store()), None)
        yield running


def check(client, service, **faults):
    """The service has these faults during the check alone."""
    before = {name: getattr(service, name) for name in faults}
    vars(service).update(faults)
    client.post(reverse("conformance:start", args=["theirs"]))
    execute_here(ConformanceCheck.objects.get(findings__isnull=True).job)
    vars(service).update(before)


def test_a_check_that_fails_after_the_run_reaches_every_reader(staff_client, service, capsys):
    run, other = finished_run(policies=["random", "theirs"], n_rounds=2), finished_run(n_rounds=2)
    assert result_of(run).verdict.caveats == ()
    check(staff_client, service, unknown_tip=True)

    (caveat,) = result_of(run).verdict.caveats
    assert FAILED in caveat
    assert result_of(other).verdict.caveats == ()
    api = Caller("viewer")
    assert api.get(f"/runs/{run.pk}")["caveats"] == [caveat]
    assert api.get(f"/runs/{run.pk}/result")["verdict"]["caveats"] == [caveat]
    call_command("result", str(run.pk))
    assert caveat in capsys.readouterr().out
    pages = [
        run.get_absolute_url(),
        reverse("runs:what_if", args=[run.pk]),
        reverse("runs:report", args=[run.pk]),
        f"{reverse('runs:compare')}?run={run.pk}&run={other.pk}",
        reverse("runs:list"),
        "/",
    ]
    assert [url for url in pages if caveat not in staff_client.get(url).text] == []


def test_the_migration_marks_the_stored_runs_that_had_a_service(service):
    run, _ = finished_run(policies=["random", "theirs"], n_rounds=1), finished_run(n_rounds=1)
    Run.objects.update(may_have_caveats=False)
    import_module("simulations.runs.migrations.0007_may_have_caveats").mark_runs_with_services(apps, None)
    assert list(Run.objects.filter(may_have_caveats=True)) == [run]


def test_each_failure_stands_until_a_check_passes_and_slowness_is_none(staff_client, service, monkeypatch):
    run = finished_run(policies=["random", "theirs"], n_rounds=2)
    monkeypatch.setattr(grades, "_QUICK_MS", 0)
    for module in (probes, work):
        monkeypatch.setattr(module, "TRIALS", 16)

    check(staff_client, service, learns=False)
    check(staff_client, service, refuses_rewards=True)
    assert len(result_of(run).verdict.caveats) == 2
    check(staff_client, service)
    assert ConformanceCheck.objects.latest("job__finished_at").report.speed.grade == "failed"
    assert result_of(run).verdict.caveats == ()


def test_nights_and_their_alerts_carry_it_and_keep_it_without_their_run(staff_client, service):
    schedule = small_schedule(challengers=["theirs"])
    earlier = closed_night(schedule, 0)
    check(staff_client, service, unknown_tip=True)
    assert FAILED in words(staff_client.get(earlier.get_absolute_url()))

    closed_night(schedule, 1, status="missed", cause="Down.")
    night = closed_night(schedule, 2)
    body = Alert.objects.get(kind="recovery").body
    assert FAILED in body
    assert "new users, over their first 3 tips" in body
    night.run.delete()
    assert FAILED in words(staff_client.get(night.get_absolute_url()))
