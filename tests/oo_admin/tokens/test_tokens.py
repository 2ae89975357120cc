import re
from base64 import b64encode
from datetime import timedelta
from io import StringIO

import pytest
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command
from django.utils import timezone

from oo_admin.accounts.roles import set_role
from oo_admin.models import Token
from oo_admin.tokens.auth import TokenAuth
from oo_admin.tokens.services import create_token, owner_of
from tests.harness.access import staff_member
from tests.harness.api import Caller, refusal

pytestmark = pytest.mark.django_db


def basic(text):
    return f"Basic {b64encode(text.encode()).decode()}"


def token_command(*arguments):
    out, err = StringIO(), StringIO()
    call_command("token", *arguments, stdout=out, stderr=err)
    return out.getvalue(), err.getvalue()


def test_a_token_is_shown_once_and_stored_nowhere(client):
    user = staff_member("viewer")
    client.force_login(user)
    form = {"name": "<b>CI</b>", "once": "one"}
    response = client.post("/tokens/new/", form)
    secret = re.search(r"oo_[0-9a-f]{48}", response.text)[0]
    assert "no-store" in response["Cache-Control"]
    assert owner_of(secret) == user

    reloaded = client.post("/tokens/new/", form, follow=True).text
    assert "&lt;b&gt;CI" in reloaded
    assert Token.objects.count() == LogEntry.objects.count() == 1
    assert secret[12:] not in f"{reloaded}{list(Token.objects.values())}{list(LogEntry.objects.values())}"


def test_people_see_and_revoke_their_own_tokens_and_a_superuser_all(client, admin_user):
    ada, bob = staff_member("viewer", "ada"), staff_member("maintainer", "bob")
    secret = create_token(ada, "Laptop of Ada", None)
    revoke = f"/tokens/{Token.objects.get().pk}/revoke/"
    for user, may in ((bob, False), (admin_user, True)):
        client.force_login(user)
        assert ("Laptop of Ada" in client.get("/tokens/").text) == may
        client.post(revoke)
        assert (owner_of(secret) is None) == may
    assert LogEntry.objects.get(user=admin_user).change_message == "Revoked. It belonged to ada."


def test_a_token_has_its_owners_role_of_the_moment():
    caller = Caller("analyst")
    assert caller("POST", "/runs", {}).status_code == 201
    set_role(caller.user, "viewer")
    assert "analyst" in refusal(caller("POST", "/runs", {}), 403)["detail"]


@pytest.mark.parametrize("form", ["Bearer {}", "bearer  {} ", "anyone:{}", ":{}"])
def test_a_token_as_bearer_or_password_costs_one_query(form, rf, django_assert_num_queries):
    caller = Caller("viewer")
    header = form.format(caller.secret)
    request = rf.get("/", headers={"Authorization": basic(header) if ":" in header else header})
    with django_assert_num_queries(1):
        assert TokenAuth()(request) == request.user == caller.user


@pytest.mark.parametrize(
    "header", ["", "Bearer", "Bearer oo_0", "Bearer é\x00", "Basic é", "Basic Ov8=", basic("admin:password")]
)
def test_neither_a_session_nor_a_password_nor_nonsense_opens_the_api(header, staff_client):
    response = staff_client.get("/api/v1/runs", headers={"Authorization": header})
    refusal(response, 401)
    assert response["WWW-Authenticate"].startswith("Bearer")


def test_the_last_use_is_noted_once_it_is_stale():
    caller, now = Caller("viewer"), timezone.now()
    Token.objects.update(last_used_at=now - timedelta(minutes=6))
    caller.get("/runs")
    assert Token.objects.get().last_used_at >= now


def test_the_command_makes_the_first_admin_and_prints_the_token_alone(monkeypatch):
    monkeypatch.delenv("OO_ADMIN_PASSWORD", raising=False)
    out, err = token_command("admin")
    assert re.fullmatch(r"oo_\w+\n", out)
    assert owner_of(out.strip()).check_password(err.split()[-1])
    assert token_command("admin")[1] == ""


@pytest.mark.parametrize("arguments", [["nobody"], ["outsider"], ["admin", "--name", "x" * 101]])
def test_the_command_stores_nothing_on_bad_input(arguments):
    User.objects.create_user("outsider")
    with pytest.raises(CommandError) as raised:
        token_command(*arguments)
    assert raised.value.returncode == 2
    assert (Token.objects.count(), User.objects.count()) == (0, 1)
