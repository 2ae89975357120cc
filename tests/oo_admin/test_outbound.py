import httpx
import pytest

from oo_admin.outbound import MAX_RESPONSE_BYTES, HostNotAllowed, ResponseTooLarge, outbound_client
from tests.harness.policy_service import PolicyService, Reply


def mocked(seen, **response):
    def answer(request):
        seen.append(request)
        return httpx.Response(**{"status_code": 200, **response})

    return outbound_client(1, transport=httpx.MockTransport(answer))


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST", "127.0.0.1", "127.9.9.9", "[::1]"])
def test_loopback_is_allowed_by_default(host):
    assert mocked([]).get(f"http://{host}/").status_code == 200


@pytest.mark.parametrize(
    "host", ["ml.example", "192.0.2.1", "localhost.example", "127.0.0.1.example", "localhost@ml.example"]
)
def test_nothing_is_sent_to_another_host(host):
    seen = []
    with pytest.raises(HostNotAllowed, match="OO_ALLOWED_OUTBOUND_HOSTS"):
        mocked(seen).get(f"http://{host}/")
    assert not seen


def test_the_operators_list_replaces_the_default_and_is_read_on_every_request(settings):
    seen = []
    client = mocked(seen)
    client.get("http://localhost/")
    settings.OO_ALLOWED_OUTBOUND_HOSTS = ["ml.example", " *.team.example", "192.0.2.0/28"]
    for host in ("ml.example", "a.team.example", "192.0.2.7"):
        client.get(f"http://{host}/")
    for host in ("localhost", "xml.example", "steam.example", "192.0.2.16"):
        with pytest.raises(HostNotAllowed):
            client.get(f"http://{host}/")
    assert len(seen) == 4


def test_a_redirect_is_not_followed_and_a_cookie_is_not_kept():
    seen = []
    client = mocked(seen, status_code=307, headers={"Location": "/elsewhere", "Set-Cookie": "a=b"})
    assert [client.get("http://127.0.0.1/").status_code for _ in range(2)] == [307, 307]
    assert len(seen) == 2
    assert "Cookie" not in seen[1].headers


def test_an_oversize_answer_is_refused():
    service = PolicyService(intercept=lambda call: Reply(body=b"x" * (MAX_RESPONSE_BYTES + 1)))
    with service, outbound_client(5) as client, pytest.raises(ResponseTooLarge):
        client.get(service.url)


def test_an_answer_that_trickles_in_is_cut_off():
    service = PolicyService(intercept=lambda call: Reply(body="x" * 500, seconds_per_byte=0.02))
    with service, outbound_client(0.2) as client, pytest.raises(httpx.TimeoutException):
        client.get(service.url)
