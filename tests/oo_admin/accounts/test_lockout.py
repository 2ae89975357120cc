from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.contrib.auth.models import User
from django.core.management import call_command
from django.db.models import F
from django.test import Client

from tests.harness.pages import words

RIGHT = "a long phrase"


@pytest.fixture(autouse=True)
def ada(db):
    return User.objects.create_superuser("ada", password=RIGHT)


def log_in(password=RIGHT, forwarded="", username="ada"):
    form = {"username": username, "password": password}
    return Client().post("/login/", form, headers={"X-Forwarded-For": forwarded})


def lock_out(forwarded=""):
    assert [log_in("wrong", forwarded).status_code for _ in range(5)] == [200] * 4 + [429]


def test_five_wrong_passwords_lock_out_even_the_right_one_until_the_cool_off_ends():
    lock_out()
    for minutes, status in ((14, 429), (2, 302)):
        assert "locked for 15 minutes" in words(log_in())
        AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=minutes))
        assert log_in().status_code == status


def test_a_colleague_at_the_same_address_is_not_locked_out_and_does_not_unlock():
    User.objects.create_user("bo", password=RIGHT, is_staff=True)
    lock_out()
    assert log_in(username="bo").status_code == 302
    assert log_in().status_code == 429


def test_without_a_proxy_the_forwarded_address_is_ignored():
    lock_out("192.0.2.1")
    assert log_in(forwarded="192.0.2.2").status_code == 429


def test_behind_a_proxy_only_the_address_that_it_added_counts(settings):
    settings.OO_PROXY_COUNT = 1
    lock_out("192.0.2.1")
    assert log_in(forwarded="192.0.2.2, 192.0.2.1").status_code == 429
    assert log_in(forwarded="192.0.2.2").status_code == 302
    assert log_in("wrong", "no address").status_code == 200


def test_the_admin_has_no_login_of_its_own(client):
    response = client.post("/admin/login/?next=/admin/auth/", {"username": "ada", "password": RIGHT})
    assert response.url == "/login/?next=/admin/auth/"
    assert "_auth_user_id" not in client.session


def test_the_command_and_the_admin_both_unlock(staff_client, ada):
    lock_out()
    call_command("axes_reset_username", "ada")
    lock_out()
    staff_client.post("/admin/auth/user/", {"action": "unlock", "_selected_action": ada.pk})
    assert log_in().status_code == 302


def test_a_username_too_long_to_store_is_just_wrong():
    assert "Wrong username or password" in words(log_in(username="a" * 300))
    assert not AccessAttempt.objects.exists()
