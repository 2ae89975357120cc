from dataclasses import replace

import pytest
from django.contrib.admin.models import LogEntry
from django.contrib.auth import get_user
from django.contrib.auth.models import User
from django.test import Client

from oo_admin import environment
from oo_admin.accounts.roles import role_of
from oo_admin.tokens.services import create_token, owner_of
from tests.harness.certificates import self_signed
from tests.harness.identity_provider import IdentityProvider, new_key
from tests.harness.programs import free_port

pytestmark = pytest.mark.django_db

DISCOVERY = "/.well-known/openid-configuration"


@pytest.fixture(scope="module")
def running():
    with IdentityProvider() as provider:
        yield provider


@pytest.fixture
def provider(running, settings, monkeypatch):
    running.reset()
    for name, value in running.env.items():
        monkeypatch.setenv(name, value)
    settings.OO_OIDC = environment.sign_on()
    return running


def sign_on(client, provider, destination="/runs/"):
    left = client.get("/login/sso/", {"next": destination})
    return client.get(provider.authorize(left.url)) if left.status_code == 302 else left


def test_it_is_off_unless_configured(client):
    assert "single sign-on" not in client.get("/login/").text
    assert "not set up" in client.get("/login/sso/").text
    assert "not set up" in client.get("/login/sso/callback/?code=1&state=1").text


def test_the_role_follows_the_groups_at_each_login_and_is_audited(client, provider):
    assert sign_on(client, provider).url == "/runs/"
    ada = get_user(client)
    assert (ada.username, role_of(ada), ada.has_usable_password()) == ("ada", "analyst", False)
    provider.claims |= {"groups": "Everyone at oO", "preferred_username": "countess"}
    assert sign_on(client, provider, "https://elsewhere.example/").url == "/"
    assert (get_user(client), role_of(ada)) == (ada, "viewer")
    assert list(LogEntry.objects.order_by("pk").values_list("change_message", flat=True)) == [
        "Added by single sign-on as analyst.",
        "By single sign-on, as analyst.",
        "Now viewer, by their groups at the provider.",
        "By single sign-on, as viewer.",
    ]


def test_groups_that_only_the_user_info_holds_count(client, provider):
    del provider.claims["groups"]
    assert "no “groups” claim" in sign_on(client, provider).text
    provider.details = {"groups": ["owners"], "sub": "another"}
    assert "someone other" in sign_on(client, provider).text
    del provider.details["sub"]
    sign_on(client, provider)
    assert role_of(get_user(client)) == "maintainer"


def test_a_provider_that_takes_the_secret_only_in_the_body_gets_it_there(client, provider):
    provider.method = "client_secret_post"
    assert sign_on(client, provider).url == "/runs/"


@pytest.mark.drill
def test_a_private_authority_is_trusted_only_when_it_is_named(
    client, provider, settings, monkeypatch, tmp_path
):
    with IdentityProvider(certificate := self_signed(tmp_path)) as private:
        settings.OO_OIDC = replace(settings.OO_OIDC, issuer=private.url)
        assert "could not be verified" in sign_on(client, private).text
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "absent.pem"))
        assert "SSL_CERT_FILE" in sign_on(client, private).text
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert sign_on(client, private).url == "/runs/"


def test_a_matching_name_or_email_takes_over_no_account(client, provider):
    User.objects.create_superuser("Ada", "ada@example.com")
    sign_on(client, provider)
    assert (get_user(client).username, get_user(client).is_superuser) == ("ada-2", False)
    provider.claims["sub"] = "1852"
    sign_on(client, provider)
    assert get_user(client).username == "ada-3"


def test_leaving_every_group_shuts_someone_out_until_they_rejoin(client, provider):
    sign_on(client, provider)
    token = create_token(get_user(client), "Script", None)
    provider.claims["groups"] = ["data science"]
    refused = sign_on(Client(), provider)
    assert (refused.status_code, "None of your groups" in refused.text) == (403, True)
    assert (get_user(client).is_authenticated, owner_of(token)) == (False, None)
    provider.reset()
    sign_on(client, provider)
    assert client.get("/runs/").status_code == 200


def test_a_deactivated_user_stays_out(client, provider):
    sign_on(Client(), provider)
    User.objects.update(is_active=False)
    assert "deactivated" in sign_on(client, provider).text
    assert not User.objects.filter(is_active=True).exists()


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (lambda provider: provider.claims.update(aud="another-client"), "Audience"),
        (lambda provider: provider.claims.update(iss="https://other.example"), "issuer"),
        (lambda provider: provider.claims.update(exp=1), "expired"),
        (lambda provider: provider.claims.update(nonce="stale"), "Nonce"),
        (lambda provider: setattr(provider, "signing_key", new_key()), "Signature"),
        (
            lambda provider: provider.answers.update({"/token": (401, {"error": "invalid_client"})}),
            "invalid_client",
        ),
        (lambda provider: provider.answers.update({"/keys": (503, b"Away")}), "status 503"),
        (lambda provider: provider.answers.update({DISCOVERY: (200, b"<html>")}), "not what OpenID Connect"),
        (lambda provider: provider.answers.update({DISCOVERY: (200, {"issuer": "x"})}), "calls itself x"),
    ],
)
def test_a_fault_of_the_provider_is_named_and_lets_nobody_in(client, provider, fault, cause):
    fault(provider)
    failed = sign_on(client, provider)
    assert (failed.status_code, cause in failed.text, User.objects.count()) == (502, True, 0)


def test_a_provider_that_is_down_or_says_no_is_a_clear_page(client, provider, settings):
    back = provider.authorize(client.get("/login/sso/").url)
    assert "another browser" in Client().get(back).text
    assert (
        "(access_denied): &lt;No&gt;" in client.get(f"{back}&error=access_denied&error_description=<No>").text
    )
    assert "already used" in client.get(back).text
    settings.OO_OIDC = replace(settings.OO_OIDC, issuer=f"http://127.0.0.1:{free_port()}")
    assert "did not answer" in sign_on(client, provider).text


def test_the_login_limit_holds_for_passwords_and_locks_nobody_out_of_sign_on(client, provider):
    statuses = [client.post("/login/", {"username": "ada", "password": "x"}).status_code for _ in range(5)]
    assert statuses[-2:] == [200, 429]
    assert sign_on(client, provider).url == "/runs/"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"OO_OIDC_CLIENT_SECRET": ""}, "needs OO_OIDC_ISSUER"),
        ({"OO_OIDC_ISSUER": "http://id.example.com"}, "https://"),
        ({f"OO_OIDC_{role}_GROUPS": "," for role in ("VIEWER", "ANALYST", "MAINTAINER")}, "nobody in"),
    ],
)
def test_half_a_configuration_is_refused(provider, monkeypatch, change, cause):
    for name, value in change.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(environment.BadSetting, match=cause):
        environment.sign_on()
