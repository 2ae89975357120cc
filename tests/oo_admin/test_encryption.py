import logging
import os
import stat
from types import SimpleNamespace

import pytest
from django.core.management import call_command
from django.db import OperationalError, connection
from django.urls import reverse

from oo_admin import environment
from oo_admin.alerts.delivery import deliver_due
from oo_admin.alerts.models import Delivery, Recipient
from oo_admin.alerts.services import add_recipient, raise_alert, send_ping
from oo_admin.commands import WorkFailed
from oo_admin.encryption.columns import stored_secrets
from oo_admin.encryption.keys import key_file, may_be_unshared
from oo_admin.encryption.upgrade import erase_old_rows
from oo_admin.errors import InvalidInput
from oo_admin.jobs.execution import execute_here
from oo_admin.jobs.services import retry_job
from policies.algorithms.catalog import BUILT_IN
from policies.remote.models import Credential
from policies.remote.relay import ServiceFailed, relay
from simulations.nightly.models import Schedule
from simulations.nightly.services import save_schedule
from simulations.runs.requests import freeze
from simulations.runs.services import start_run
from tests.harness.pages import words
from tests.harness.policy_service import PolicyService
from tests.harness.receivers import SECRET, Webhook
from tests.policies.serving.support import remote

pytestmark = pytest.mark.django_db

KEY, OTHER_KEY = "a" * 32, "b" * 32
URL = f"http://127.0.0.1:8149/{SECRET}"


@pytest.fixture(autouse=True)
def _own_home(settings, tmp_path):
    settings.OO_HOME, settings.OO_ENCRYPTION_KEY, settings.OO_OLD_ENCRYPTION_KEYS = tmp_path, "", []


def lose_the_key(settings):
    key_file().unlink()
    # Where other machines may share the database, the console makes no second key by itself.
    if may_be_unshared():
        settings.OO_ENCRYPTION_KEY = "a new key that an operator has set"


def store_one_of_each():
    add_recipient(URL, None)
    send_ping("monday", URL)
    save_schedule(Schedule(), {"name": "ours", "ping_url": URL}, None)
    return remote("http://127.0.0.1:8149", token=SECRET)


def run_of(version):
    config = freeze({"n_users": 4, "n_rounds": 2})
    return start_run(config.model_copy(update={"policies": (BUILT_IN["random"], version.spec)}), here=True)


def readable():
    return [each.is_readable for each in stored_secrets()]


def secrets_check(client):
    return client.get("/healthz").json()["checks"]["secrets"]["status"]


def test_no_table_holds_a_secret_in_plain_text():
    run_of(store_one_of_each())
    raise_alert("key", "failed", "It fell", "", "/")
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f"SELECT * FROM {table}")
            assert "s3cr3t" not in str(cursor.fetchall()), table
    assert [SECRET in getattr(each.row, each.column) for each in stored_secrets()] == [True] * 4
    assert stat.S_IMODE(key_file().stat().st_mode) == 0o600


def test_after_a_rotation_the_new_key_in_the_file_opens_all_and_the_old_one_nothing():
    store_one_of_each()
    call_command("rotate_key")
    new, old = key_file().read_text().split()
    key_file().write_text(old)
    assert readable() == [False] * 4
    key_file().write_text(new)
    assert readable() == [True] * 4


@pytest.mark.skipif(os.geteuid() != 0, reason="Only root can give a file away.")
def test_a_rotation_by_root_leaves_the_key_with_its_owner():
    store_one_of_each()
    os.chown(key_file(), 1234, 1234)
    call_command("rotate_key")
    assert key_file().stat().st_uid == 1234


def test_a_rotation_without_the_old_key_names_what_is_left_and_can_be_finished(settings):
    settings.OO_ENCRYPTION_KEY = KEY
    store_one_of_each()
    settings.OO_ENCRYPTION_KEY = OTHER_KEY
    with pytest.raises(WorkFailed, match="schedule “ours”"):
        call_command("rotate_key")
    settings.OO_OLD_ENCRYPTION_KEYS = [KEY]
    call_command("rotate_key")
    settings.OO_OLD_ENCRYPTION_KEYS = []
    assert (readable(), key_file().exists()) == ([True] * 4, False)


@pytest.mark.django_db(transaction=True)  # health checks run in their own thread
def test_under_a_wrong_key_pages_say_so_and_saving_loses_nothing(settings, staff_client):
    settings.OO_ENCRYPTION_KEY = KEY
    version = store_one_of_each()
    settings.OO_ENCRYPTION_KEY = OTHER_KEY
    edit = f"/nightly/{Schedule.objects.get(name='ours').pk}/edit/"
    for path in (version.get_absolute_url(), reverse("alerts:list"), edit):
        assert "the encryption key is wrong or lost" in words(staff_client.get(path))
    assert secrets_check(staff_client) == "failing"
    with pytest.raises(ServiceFailed, match="key is wrong or lost"), relay(version.spec.remote, "score"):
        pass
    values = {field.name: field.value() for field in staff_client.get(edit).context["form"]}
    assert staff_client.post(edit, values | {"name": "renamed"}).status_code == 302

    settings.OO_ENCRYPTION_KEY = KEY
    assert Schedule.objects.get(name="renamed").ping_url == URL
    assert secrets_check(staff_client) == "ok"


def test_an_alert_waits_for_a_lost_url_to_be_entered_again(settings, staff_client):
    with Webhook() as webhook:
        page = reverse("alerts:url", args=[add_recipient(webhook.url, None).pk])
        lose_the_key(settings)
        raise_alert("key", "failed", "It fell", "", "/")
        deliver_due()
        assert "key is wrong or lost" in Delivery.objects.get().cause
        assert "http" in str(staff_client.post(page, {"address": "ftp://localhost/"}).context["form"].errors)
        staff_client.post(page, {"address": webhook.url})
        deliver_due()
    assert (len(webhook.accepted), Recipient.objects.get().url) == (1, webhook.url)


@pytest.mark.django_db(transaction=True)
def test_a_run_fails_for_a_lost_credential_and_goes_on_once_it_is_entered_again(settings, staff_client):
    with PolicyService(token="the-token") as service:
        run = run_of(remote(service.url, token="the-token"))
        lose_the_key(settings)
        execute_here(run.job)
        run.job.refresh_from_db()
        assert (run.job.status, service.calls) == ("failed", [])
        assert "key is wrong or lost" in run.job.error
        page = reverse("remote:credential", args=["theirs"])
        assert "Give either" in words(staff_client.post(page, {"token": "the-token", "user": "me"}))
        staff_client.post(page, {"token": "the-token"})
        retry_job(run.job, None)
        execute_here(run.job)
    assert len(service.rewards) == 4


def test_forgetting_lost_secrets_mends_the_check_and_spares_the_others(settings, staff_client):
    settings.OO_ENCRYPTION_KEY = KEY
    remote("http://127.0.0.1:8149", token=SECRET)
    settings.OO_ENCRYPTION_KEY = OTHER_KEY
    add_recipient(URL, None)
    call_command("rotate_key", "--forget-lost")
    assert (secrets_check(staff_client), Recipient.objects.get().url) == ("ok", URL)
    staff_client.post(reverse("remote:credential", args=["theirs"]), {"user": "me", "password": "s3cret"})
    assert Credential.objects.get().authorization == "Basic bWU6czNjcmV0"


def test_a_machine_that_lacks_a_shared_databases_key_makes_no_second_one(monkeypatch):
    add_recipient(URL, None)
    key_file().unlink()
    monkeypatch.setattr("oo_admin.encryption.keys.connection", SimpleNamespace(vendor="postgresql"))
    with pytest.raises(InvalidInput, match="the same OO_ENCRYPTION_KEY"):
        add_recipient(f"{URL}2", None)
    assert not key_file().exists()


def test_a_key_file_that_cannot_be_used_is_named_and_nothing_is_saved():
    key_file().mkdir()
    with pytest.raises(InvalidInput, match="encryption-key: Is a directory"):
        add_recipient(URL, None)
    assert not Recipient.objects.exists()


def test_an_upgrade_goes_on_if_the_database_cannot_be_rewritten(caplog):
    def full_disk(*_):
        raise OperationalError("database or disk is full")

    with connection.execute_wrapper(full_disk), caplog.at_level(logging.WARNING):
        erase_old_rows(connection, ["alerts_recipient"])
    assert "VACUUM failed: database or disk is full" in caplog.text


@pytest.mark.parametrize(
    ("given", "database", "encrypts"),
    [("", "", ""), ("", "postgresql:///oo", "signing"), (KEY, "postgresql:///oo", KEY)],
)
def test_machines_that_share_a_database_share_a_key_with_no_new_setting(
    monkeypatch, given, database, encrypts
):
    variables = {"OO_ENCRYPTION_KEY": given, "DATABASE_URL": database, "OO_SECRET_KEY": "signing"}
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    first, others = environment.encryption_keys()
    assert (first, "signing" in others) == (encrypts, True)


def test_a_short_key_is_refused(monkeypatch):
    monkeypatch.setenv("OO_ENCRYPTION_KEY", "short")
    with pytest.raises(environment.BadSetting, match="32 characters"):
        environment.encryption_keys()
