"""The mock proxy answers in the place of hosts that do not exist. It passes nothing on."""

import os
import socket
import ssl
import subprocess

import httpx
import pytest

from oo_admin import environment, outbound
from oo_admin.llm.backends.anthropic import AnthropicBackend
from oo_admin.llm.backends.openai import OpenAIBackend
from oo_admin.llm.messages import Question
from oo_admin.outbound import HostNotAllowed, Line, outbound_client
from oo_admin.proxies import proxy_for
from simulations.live.traffic.client import ConsoleClient
from tests.harness.identity_provider import IdentityProvider
from tests.harness.model_servers import AnthropicServer, OpenAIServer
from tests.harness.policy_service import PolicyService, Reply


@pytest.fixture(autouse=True)
def _only_loopback(monkeypatch, settings):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    resolve = socket.getaddrinfo

    def loopback_only(host, *more):
        assert host == "127.0.0.1"
        return resolve(host, *more)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
    settings.OO_ALLOWED_OUTBOUND_HOSTS = ["127.0.0.1", "ml.example"]


@pytest.fixture
def proxy(monkeypatch):
    with PolicyService(intercept=lambda call: Reply(403, "No.")) as running:
        monkeypatch.setenv("ALL_PROXY", running.url.replace("//", "//me:p%40ss@"))
        yield running


def test_only_allowed_hosts_reach_the_proxy_and_loopback_never_does(proxy):
    with PolicyService() as service, outbound_client(5) as client:
        assert client.get(f"{service.url}/stats/u").status_code == 200
        with pytest.raises(HostNotAllowed):
            client.get("http://other.example/")
        client.get("http://ml.example/hook")
        with pytest.raises(httpx.ConnectError, match="the proxy answered 403"):
            client.get("https://ml.example/hook")
    assert [call.path for call in proxy.calls] == ["http://ml.example/hook", "ml.example:443"]
    assert {call.headers["Proxy-Authorization"] for call in proxy.calls} == {"Basic bWU6cEBzcw=="}


def test_a_line_follows_the_rule(proxy):
    plain, secure = (Line(httpx.URL(f"{scheme}://ml.example"), 5, {}) for scheme in ("http", "https"))
    assert [plain.send("POST", b"/score", {}, b"{}").status for _ in range(2)] == [403, 403]
    plain.close()
    with pytest.raises(httpx.ConnectError, match="the proxy answered 403"):
        secure.send("GET", b"/stats/u", {}, b"")
    assert [call.path for call in proxy.calls] == ["http://ml.example/score"] * 2 + ["ml.example:443"]
    assert {call.headers["Proxy-Authorization"] for call in proxy.calls} == {"Basic bWU6cEBzcw=="}


both_model_clients = pytest.mark.parametrize(
    ("mock", "backend"),
    [(AnthropicServer, AnthropicBackend), (OpenAIServer, lambda *both: OpenAIBackend(*both, ()))],
)


@both_model_clients
def test_both_model_clients_follow_the_rule(proxy, settings, mock, backend):
    with mock("42") as server:
        assert backend(server.configure(settings).spec, 5).call(Question("", "a")).text == "42"
    assert not proxy.calls

    settings.ANTHROPIC_BASE_URL = url = "http://ml.example"
    backend(server.spec.model_copy(update={"url": url}), 5).call(Question("", "a"))
    assert [httpx.URL(call.path).host for call in proxy.calls] == ["ml.example"]


@both_model_clients
def test_both_model_clients_trust_the_operators_authority(settings, monkeypatch, tmp_path, mock, backend):
    request = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
        " -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
    )
    subprocess.run(request.split(), check=True, capture_output=True, cwd=tmp_path)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(tmp_path / "cert.pem", tmp_path / "key.pem")
    monkeypatch.setattr(outbound, "_trusted_authorities", outbound._trusted_authorities.__wrapped__)

    with mock("42") as server:
        server.use_tls(context)
        server.configure(settings)
        assert "certificate" in backend(server.spec, 5).call(Question("", "a")).failure.message
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert.pem"))
        assert backend(server.spec, 5).call(Question("", "a")).text == "42"


@pytest.mark.django_db
def test_sign_on_follows_the_rule(proxy, client, settings, monkeypatch):
    with IdentityProvider() as provider:
        for name, value in provider.env.items():
            monkeypatch.setenv(name, value)
        settings.OO_OIDC = environment.sign_on()
        back = provider.authorize(client.get("/login/sso/", {"next": "/runs/"}).url)
        assert (client.get(back).url, proxy.calls) == ("/runs/", [])

    client.logout()
    monkeypatch.setenv("OO_OIDC_ISSUER", "https://id.example")
    settings.OO_OIDC = environment.sign_on()
    client.get("/login/sso/")
    assert [call.path for call in proxy.calls] == ["id.example:443"]


def test_simulated_traffic_follows_the_rule(proxy):
    proxy.intercept = lambda call: Reply(body={"from": "proxy"})
    with PolicyService(intercept=lambda call: Reply(body={"from": "console"})) as console:
        answers = [ConsoleClient(url, "token").call("/a") for url in (console.url, "http://oo.example")]
    assert answers == [{"from": "console"}, {"from": "proxy"}]


def test_which_hosts_are_called_directly(monkeypatch):
    monkeypatch.setenv("http_proxy", "proxy.example:3128")
    monkeypatch.setenv("NO_PROXY", ".team.example, *.lab.example, ml.example:80, 192.0.2.0/28")
    direct = [
        "LOCALHOST",
        "[::1]:9",
        "127.9.9.9",
        "a.team.example",
        "a.lab.example",
        "ml.example",
        "192.0.2.7",
    ]
    proxied = ["steam.example", "ml.example:81", "192.0.2.16", "localhost.example"]

    assert {proxy_for(httpx.URL(f"http://{host}/")) for host in direct} == {None}
    assert {proxy_for(httpx.URL(f"http://{host}/")) for host in proxied} == {"http://proxy.example:3128"}
    assert proxy_for(httpx.URL("https://steam.example/")) is None


def test_an_unusable_proxy_is_named_without_its_password(monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "socks5://me:secret@127.0.0.1")
    with pytest.raises(httpx.ConnectError, match=r"^HTTPS_PROXY must be an http:// or https:// address.$"):
        outbound_client(5).get("https://ml.example/")
