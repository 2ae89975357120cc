import runpy
import secrets
from http.client import HTTPConnection

import pytest
from django.urls import reverse

from oo_admin import environment
from oo_admin import settings as oo_admin_settings
from tests.harness.console import Console
from tests.harness.postgres_server import PostgresServer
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
        (environment.postgres_database, "DATABASE_URL", "postgresql://oo:hush@a:1,b:x/runs"),
        (environment.redis_url, "REDIS_URL", "localhost:6379"),
        (environment.redis_url, "REDIS_URL", "rediss://:hush@cache?ssl_ca_certs=/no/such.pem"),
        (environment.redis_url, "REDIS_URL", "rediss://:hush@cache?ssl_cert_reqs=yes"),
        (environment.public_url, "OO_PUBLIC_URL", "oo.example.com"),
        (environment.public_url, "OO_PUBLIC_URL", "https://example.com/oo"),
    ],
)
def test_a_bad_url_is_refused_by_name_without_its_password(monkeypatch, read, variable, text):
    monkeypatch.setenv(variable, text)
    with pytest.raises(environment.BadSetting, match=variable) as refusal:
        read()
    assert "hush" not in str(refusal.value)


def test_a_database_url_may_list_hosts_with_and_without_ports(monkeypatch):
    monkeypatch.setenv(
        "DATABASE_URL", "postgresql://oo:a,b@one:6543,two,[::1]:7/runs?target_session_attrs=primary"
    )
    database = environment.postgres_database()
    assert [database[part] for part in ("PASSWORD", "HOST", "PORT")] == ["a,b", "one,two,::1", "6543,5432,7"]
    assert database["OPTIONS"]["target_session_attrs"] == "primary"


@pytest.mark.drill
def test_a_listed_host_that_is_down_is_passed_over(tmp_path):
    query = "from django.db import connection as c; c.connect(); print(c.connection.info.port)"
    with PostgresServer() as server:
        url = server.url.replace("@", f"@127.0.0.1:{free_port()},") + "?target_session_attrs=primary"
        asked = oo_admin("shell", "--no-imports", "-c", query, home=tmp_path, env={"DATABASE_URL": url})
    assert asked.stdout == f"{server.port}\n"


def test_a_value_that_starts_with_a_dollar_is_used_as_written(monkeypatch):
    for variable in ("OO_SECRET_KEY", "OO_ALLOWED_HOSTS", "OO_ALLOWED_OUTBOUND_HOSTS"):
        monkeypatch.setenv(variable, "$PATH")
    read = runpy.run_path(oo_admin_settings.__file__)
    assert read["SECRET_KEY"] == read["ALLOWED_HOSTS"][-1] == read["OO_ALLOWED_OUTBOUND_HOSTS"][0] == "$PATH"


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
