import secrets
from http.client import HTTPConnection

import pytest
from django.urls import reverse

from oo_admin import environment
from tests.harness.console import Console
from tests.harness.programs import free_port, oo_admin

BEHIND_PROXY = {"OO_PUBLIC_URL": "https://oo.example.com", "OO_SECRET_KEY": secrets.token_hex(32)}


def test_a_database_url_keeps_its_own_options_beside_the_safeguards(monkeypatch):
    url = "postgresql://oo:p%2Fw@db:6543/runs?sslmode=require&connect_timeout=9&options=-c%20jit%3Doff"
    monkeypatch.setenv("DATABASE_URL", url)
    database = environment.postgres_database()
    assert [database[part] for part in ("PASSWORD", "HOST", "PORT", "NAME")] == ["p/w", "db", 6543, "runs"]
    options = database["OPTIONS"]
    assert (options["sslmode"], options["connect_timeout"]) == ("require", 9)
    assert options["options"] == "-c idle_in_transaction_session_timeout=10s -c jit=off"


@pytest.mark.parametrize(
    ("read", "variable", "text"),
    [
        (environment.postgres_database, "DATABASE_URL", "mysql://oo:hush@db/runs"),
        (environment.postgres_database, "DATABASE_URL", "postgresql://oo:hush@db"),
        (environment.postgres_database, "DATABASE_URL", "postgresql://oo:hush/1@db/runs"),
        (environment.postgres_database, "DATABASE_URL", "postgresql://oo:hush@[db/runs"),
        (environment.redis_url, "REDIS_URL", "localhost:6379"),
        (environment.public_url, "OO_PUBLIC_URL", "oo.example.com"),
        (environment.public_url, "OO_PUBLIC_URL", "https://example.com/oo"),
    ],
)
def test_a_bad_url_is_refused_by_name_without_its_password(monkeypatch, read, variable, text):
    monkeypatch.setenv(variable, text)
    with pytest.raises(environment.BadSetting, match=variable) as refusal:
        read()
    assert "hush" not in str(refusal.value)


def test_the_public_url_is_written_as_a_browser_writes_an_origin(monkeypatch):
    monkeypatch.setenv("OO_PUBLIC_URL", "HTTPS://oO.Example.com:443/")
    assert environment.public_url().geturl() == "https://oo.example.com"


@pytest.mark.parametrize(("url", "status"), [("nonsense", 2), ("postgresql://oo:hush@127.0.0.1:{}/oo", 1)])
def test_a_database_that_cannot_be_used_is_one_line(tmp_path, url, status):
    done = oo_admin("beat", home=tmp_path, env={"DATABASE_URL": url.format(free_port())})
    assert (done.returncode, done.stderr.count("\n")) == (status, 1)
    assert done.stderr.startswith("oo-admin: ")
    assert "hush" not in done.stderr


def test_the_documented_settings_pass_the_deployment_check(tmp_path):
    done = oo_admin("check", "--deploy", home=tmp_path, env=BEHIND_PROXY)
    assert (done.stdout, done.stderr) == ("System check identified no issues (0 silenced).\n", "")


@pytest.mark.drill
def test_behind_a_proxy_only_the_health_check_is_served_over_plain_http(tmp_path):
    def get(path, **headers):
        connection = HTTPConnection("127.0.0.1", console.port, timeout=60)
        connection.request("GET", path, headers={"Connection": "close", **headers})
        with connection.getresponse() as reply:
            return reply

    with Console(tmp_path, workers=1, env=BEHIND_PROXY) as console:
        assert get("/runs/").headers["Location"] == "https://oo.example.com/runs/"
        assert get("/healthz").headers["Content-Type"] == "application/json"
        login = get(reverse("login"), Host="oo.example.com", **{"X-Forwarded-Proto": "https"})
    assert login.status == 200
    assert "Secure" in login.headers["Set-Cookie"]
    assert "max-age=31536000" in login.headers["Strict-Transport-Security"]
