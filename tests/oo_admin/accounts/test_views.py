import pytest
from django.contrib.auth.models import User
from django.template.loader import render_to_string
from django.test import Client

from oo_admin.pages import navigation
from oo_admin.pages.navigation import Item

pytestmark = pytest.mark.django_db

ADA = {"username": "ada", "password": "a long phrase"}


@pytest.fixture
def ada():
    return User.objects.create_user(**ADA, is_staff=True)


def test_a_visitor_logs_in_and_arrives_where_they_were_going(client, ada):
    login = client.get("/password/").url
    assert login == "/login/?next=/password/"
    assert client.post(login, ADA).url == "/password/"
    assert client.get("/password/").status_code == 200


def test_someone_who_is_not_staff_is_told_so_and_stays_out(client):
    User.objects.create_user(**ADA)
    assert "This console is for staff" in client.post("/login/", ADA).text
    assert client.get("/password/").status_code == 302


@pytest.mark.parametrize(("lost", "status"), [("is_staff", 403), ("is_active", 302)])
def test_losing_access_takes_effect_at_once(client, ada, lost, status):
    client.force_login(ada)
    User.objects.update(**{lost: False})
    assert client.get("/password/").status_code == status
    assert client.post("/logout/").url == "/login/"


def test_a_poll_without_a_session_sends_the_whole_page_to_the_login(client):
    response = client.get(
        "/password/", headers={"HX-Request": "true", "HX-Current-URL": "http://testserver/runs/7/"}
    )
    assert response["HX-Redirect"] == "/login/?next=/runs/7/"
    assert not response.content


def test_a_changed_password_holds(client, ada):
    client.force_login(ada)
    new = "another phrase"
    client.post("/password/", {"old_password": ADA["password"], "new_password1": new, "new_password2": new})
    assert Client().post("/login/", {"username": "ada", "password": new}).url == "/"


def test_pages_may_load_from_this_origin_only(client):
    assert client.get("/login/")["Content-Security-Policy"].startswith("default-src 'self';")


def test_errors_have_pages_of_their_own(client):
    assert "Page not found" in client.get("/nowhere/").text
    assert "This form has expired" in Client(enforce_csrf_checks=True).post("/login/", ADA).text
    assert "Something went wrong" in render_to_string("500.html")


def test_the_sidebar_marks_the_nearest_page_and_hides_what_is_not_allowed(rf, ada, monkeypatch):
    sidebar = {
        "Open": [Item("Admin", "admin:index", "home"), Item("Users", "admin:auth_user_changelist", "users")],
        "Closed": [Item("Groups", "admin:auth_user_add", "users", "auth.view_group")],
    }
    monkeypatch.setattr(navigation, "SIDEBAR", sidebar)
    request = rf.get("/admin/auth/user/7/")
    request.user = ada
    groups = navigation.sidebar(request)
    assert list(groups) == ["Open"]
    assert [link.label for link in groups["Open"] if link.current] == ["Users"]
