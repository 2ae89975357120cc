import pytest
from django.contrib.auth import get_user
from django.contrib.auth.models import User
from django.test import Client

from tests.harness.access import staff_member

pytestmark = pytest.mark.django_db

FROM_THE_FORM = {"Referer": "http://testserver/policies/remote/new/"}
LOGIN = {"username": "admin", "password": "password"}


@pytest.mark.parametrize("flag", ["is_active", "is_staff"])
def test_someone_who_is_let_back_in_must_log_in_again(staff_client, admin_user, flag):
    ada, hers = staff_member("viewer"), Client()
    hers.force_login(ada)
    ada.save()
    assert get_user(hers) == ada
    User.objects.filter(pk=ada.pk).update(**{flag: False})
    ada.save()
    assert not get_user(hers).is_authenticated
    assert get_user(staff_client) == admin_user


def test_a_form_outlives_its_login_and_a_wrong_password_but_its_secrets_do_not(client, admin_user):
    kept = {"name": 'a "<b>"\r\nc', "tasks": ["1", "2"], "forget_token": "on"}
    secret = {"token": "hush", "url": "https://oo:hush@example.com"}
    page = client.post("/tokens/?a=1", kept | secret, headers=FROM_THE_FORM)
    assert (page.status_code, "no-store" in page["Cache-Control"]) == (403, True)
    page = client.post("/login/", {**LOGIN, "password": "x", "unsent": page.context["unsent"].pack()})
    page = client.post("/login/", {**LOGIN, "unsent": page.context["unsent"].pack()})
    unsent = page.context["unsent"]
    assert unsent.values == [["name", kept["name"]], ["tasks", "1"], ["tasks", "2"], ["forget_token", "on"]]
    assert (unsent.secrets, "hush" in repr(unsent)) == (["token", "url"], False)
    assert 'action="/tokens/?a=1"' in page.text


@pytest.mark.parametrize(
    ("typed", "is_kept"), [("https://ping.example/hush", False), ("ping.example (the rest is hidden)", True)]
)
def test_a_new_ping_url_is_asked_for_again_and_a_stored_one_stays(client, admin_user, typed, is_kept):
    page = client.post("/tokens/", {"name": "main", "ping_url": typed}, headers=FROM_THE_FORM)
    page = client.post("/login/", {**LOGIN, "unsent": page.context["unsent"].pack()})
    assert (typed in page.text, "Ping URL" in page.text) == (is_kept, not is_kept)


def test_a_stale_token_keeps_the_form_only_if_it_came_from_here(admin_user):
    client = Client(enforce_csrf_checks=True)
    assert "Your login has expired" in client.post("/tokens/", {"name": "CI"}, headers=FROM_THE_FORM).text
    client.force_login(admin_user)
    assert 'name="name" value="CI"' in client.post("/tokens/", {"name": "CI"}, headers=FROM_THE_FORM).text
    foreign = client.post("/tokens/", {"name": "CI"}, headers={"Referer": "https://other.example/"})
    assert "This form has expired" in foreign.text
