import pytest
from django.core.management import call_command

from oo_admin.alerts.models import Alert
from policies.models import ActivePolicy, PolicyVersion
from policies.selectors import active_version, version_named
from policies.services import set_archived
from simulations.nightly.models import Night, Schedule
from tests.harness.pages import opened, words
from tests.harness.policies import registered
from tests.harness.schedules import small_schedule
from tests.harness.trainings import FEW_TERMS, finished_training, serve_as_logged

pytestmark = pytest.mark.django_db


def night_of(day):
    call_command("nightly", "run", "--schedule=small", f"--date=2026-01-{day}")
    return Night.objects.latest("pk")


def proposals():
    return list(Alert.objects.filter(kind="proposal").values_list("subject", flat=True))


@pytest.mark.study
def test_a_better_policy_is_registered_and_announced_once_and_nothing_is_shipped(staff_client):
    finished_training("mine", terms=(*FEW_TERMS, "age"), parameters={"epsilon": 0.1})
    small_schedule(retrained="mine", challengers=["linucb-v1"])
    ActivePolicy.objects.update(
        version=registered("curious", algorithm="egreedy", parameters={"epsilon": 0.6})
    )
    serve_as_logged("curious", n_users=1500, n_rounds=20)

    training = night_of(10).training
    assert training.version, training.finding
    assert (training.version.name, training.version.family) == ("mine-v2", "mine")
    assert training.version.spec.parameters["epsilon"] == 0.1
    assert training.rival_check.users == training.report.held_out.n_users
    assert (proposals(), active_version().name) == (["mine-v2 is worth a trial"], "curious")
    assert "Start a trial" in words(staff_client.get(training.get_absolute_url()))

    waiting = night_of(11)
    assert "mine-v2 is worth a trial, and has not" in words(staff_client.get(waiting.get_absolute_url()))
    assert (waiting.training, len(proposals())) == (None, 1)
    set_archived(training.version, True, None)
    assert night_of(12).training.version.parent.name == "mine"


def test_where_the_log_cannot_tell_it_says_so_and_registers_nothing(staff_client):
    small_schedule(retrained="mine", challengers=["random"])
    ActivePolicy.objects.update(version=version_named("linucb-v1"))
    serve_as_logged("linucb-v1", n_users=80, n_rounds=8)
    n_policies, night = PolicyVersion.objects.count(), night_of(10)
    for page in night, night.training:
        assert "The log cannot tell whether it is better" in words(staff_client.get(page.get_absolute_url()))
    assert (PolicyVersion.objects.count(), proposals(), night.status) == (n_policies, [], "ok")


@pytest.mark.parametrize(("n_users", "cause"), [(0, "No real decision has had"), (10, "at least 50 users")])
def test_too_little_traffic_is_told_on_the_page_and_alerts_nobody(staff_client, n_users, cause):
    small_schedule(retrained="mine", challengers=["random"])
    if n_users:
        serve_as_logged(n_users=n_users, n_rounds=2)
    night = night_of(10)
    assert cause in words(staff_client.get(night.get_absolute_url()))
    assert (night.status, Alert.objects.count()) == ("ok", 0)


@pytest.mark.parametrize(("name", "cause"), [("linucb-v1", "not a trained policy"), ("my policy", "letters")])
def test_a_schedule_refuses_what_cannot_be_retrained(staff_client, name, cause):
    page = staff_client.post("/nightly/new/", {"retrained": name})
    assert cause in page.context["form"].errors["retrained"][0]


def test_a_new_schedule_is_saved_with_a_policy_to_retrain(staff_client):
    page = staff_client.get("/nightly/new/")
    shown = {field.name: field.value() for field in page.context["form"] if field.value() is not None}
    assert not shown.get("retrained")
    staff_client.post("/nightly/new/", shown | {"opened": opened(page), "name": "mine", "retrained": "warm"})
    assert Schedule.objects.get(name="mine").retrained == "warm"
