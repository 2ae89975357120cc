import socket
from contextlib import contextmanager
from urllib.parse import quote

import pytest

from oo_admin.outbound import MAX_RESPONSE_BYTES
from policies.remote import retries
from policies.remote.call_log import CallFault
from policies.remote.client import CallFailed, ClientClosed, PolicyClient
from policies.remote.service import read_service
from policies.remote.wire import Tip
from tests.harness.policy_service import DROP, HANG, PolicyService, Reply

MOMENT = {"hour_of_day": 9, "day_of_week": 3}
TIP = Tip("t1", "Water the plants", {"is_overdue": False, "task_age_days": 2.5, "priority": 3})


@contextmanager
def talking_to(intercept=None, userinfo="", **settings):
    with PolicyService(intercept=intercept) as service:
        url = service.url.replace("//", f"//{userinfo}")
        with PolicyClient(read_service(url, **settings)) as client:
            yield service, client


def failure_of(call, *arguments, **options):
    with pytest.raises(CallFailed) as caught:
        call(*arguments, **options)
    return caught.value


def test_the_three_calls_follow_the_wire_format_over_one_connection():
    with talking_to(suffix="/egreedy", token="key") as (service, client):
        assert client.score("u", MOMENT, [TIP]).tip_id == "t1"
        client.reward("u", MOMENT, TIP, 0.6)
        assert client.stats("u").cumulative_reward == 0.6
    score, reward, _ = service.calls
    features = {"hour_of_day": 9, "is_overdue": False, "task_age_days": 2.5, "priority": 3}
    candidate = {"id": "t1", "content": TIP.content, "source": "sim", "source_id": None, "features": features}
    assert [call.path for call in service.calls] == ["/score/egreedy", "/reward/egreedy", "/stats/egreedy/u"]
    assert score.body == {
        "user_id": "u",
        "context": {"hour_of_day": 9, "day_of_week": 3},
        "candidates": [candidate],
    }
    assert reward.body == {
        "user_id": "u",
        "tip_id": "t1",
        "reward": 0.6,
        "day_of_week": 3,
        "features": features,
    }
    assert (score.headers["Authorization"], score.headers["X-OO-Simulated"]) == ("Bearer key", "1")
    assert service.connections == 1


@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        (Reply(body=b"<html>\x00\xff"), CallFault.MALFORMED),
        (Reply(body=b'{"tip_id": "t1", "score": NaN}'), CallFault.MALFORMED),
        (Reply(body={"tip_id": "t1", "score": 1, "propensity": 1.5}), CallFault.MALFORMED),
        (Reply(body={"tip_id": "t2", "score": 1}), CallFault.UNKNOWN_TIP),
        (Reply(302, headers={"Location": "/score"}), CallFault.BAD_STATUS),
        (Reply(422), CallFault.BAD_STATUS),
        (Reply(401), CallFault.DENIED),
    ],
)
def test_a_wrong_answer_fails_at_once_with_its_kind_and_the_exchange(reply, kind):
    with talking_to(lambda call: reply) as (service, client):
        failure = failure_of(client.score, "u", MOMENT, [TIP])
    assert (failure.kind, failure.exchange.status, len(service.calls)) == (kind, reply.status, 1)
    assert TIP.content in failure.exchange.request


@pytest.mark.parametrize("reply", [*map(Reply, (500, 502, 503, 504)), Reply(body={"ok": False}), DROP, HANG])
def test_a_reward_that_may_have_been_applied_is_not_sent_again(reply):
    with talking_to(lambda call: reply, timeout_seconds=0.3) as (service, client):
        failure_of(client.reward, "u", MOMENT, TIP, 1.0)
    assert len(service.calls) == 1


@pytest.mark.parametrize("reply", [Reply(429), Reply(503, headers={"Retry-After": "0"})])
def test_a_reward_that_was_turned_away_is_sent_again_with_the_same_key(reply):
    with talking_to(lambda call: reply if call.attempt == 1 else None) as (service, client):
        client.reward("u", MOMENT, TIP, 1.0)
        client.reward("u", MOMENT, TIP, 1.0)
    first, again, other = (call.headers["Idempotency-Key"] for call in service.calls)
    assert first == again != other


@pytest.mark.parametrize(
    ("header", "least", "most"),
    [
        ("1", 1, 1),
        ("86400", 2, 2),
        ("Fri, 01 Jan 2100 00:00:00 GMT", 2, 2),
        *((nonsense, 0.05, 0.075) for nonsense in ("", "-5", "nan", "soon")),
    ],
)
def test_retry_after_is_obeyed_within_a_bound(header, least, most):
    assert least <= retries.seconds_to_wait(CallFault.BAD_STATUS, 1, header) <= most


@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        (Reply(body=b" " * MAX_RESPONSE_BYTES + b'{"ok": true}'), CallFault.MALFORMED),
        (Reply(body={"ok": True}, seconds_per_byte=0.02), CallFault.TIMEOUT),
    ],
)
def test_an_answer_that_is_too_long_or_too_slow_is_cut_off_and_never_taken_for_the_next(reply, kind):
    with talking_to(lambda call: reply if call.action == "reward" else None, timeout_seconds=0.3) as both:
        service, client = both
        assert failure_of(client.reward, "u", MOMENT, TIP, 1.0).kind is kind
        assert client.score("u", MOMENT, [TIP], retry=False).tip_id == "t1"
    assert service.connections == 2


def test_a_connection_that_the_service_closed_while_idle_costs_no_reward():
    with talking_to() as (service, client):
        client.score("u", MOMENT, [TIP])
        for connection in list(service.open_sockets):
            connection.shutdown(socket.SHUT_RDWR)
        client.reward("u", MOMENT, TIP, 1.0, retry=False)
    assert service.rewards["u"] == [(3, 1.0)]


def test_nothing_is_sent_once_the_host_is_off_the_list_or_the_client_is_closed(settings):
    with talking_to() as (service, client):
        client.score("u", MOMENT, [TIP])
        settings.OO_ALLOWED_OUTBOUND_HOSTS = []
        assert failure_of(client.score, "u", MOMENT, [TIP]).kind is CallFault.NOT_ALLOWED
        client.close()
        with pytest.raises(ClientClosed):
            client.score("u", MOMENT, [TIP])
    assert len(service.calls) == 1


def test_credentials_that_the_service_echoes_are_hidden():
    password = 'pä/ss"word'

    def echo(call):
        return Reply(400, [call.headers["Authorization"], password, quote(password, safe="")])

    with talking_to(echo, userinfo=f"me:{quote(password, safe='')}@") as (_, client):
        failure = failure_of(client.score, "u", MOMENT, [TIP])
    assert failure.exchange.response.endswith('["Basic [hidden]", "[hidden]", "[hidden]"]')
    assert "Authorization: [hidden]" in failure.exchange.request
