from contextlib import contextmanager
from urllib.parse import quote

import pytest

from policies.remote import retries
from policies.remote.call_log import CallFault
from policies.remote.client import CallFailed, PolicyClient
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


def test_credentials_that_the_service_echoes_are_hidden():
    password = 'pä/ss"word'

    def echo(call):
        return Reply(400, [call.headers["Authorization"], password, quote(password, safe="")])

    with talking_to(echo, userinfo=f"me:{quote(password, safe='')}@") as (_, client):
        failure = failure_of(client.score, "u", MOMENT, [TIP])
    assert failure.exchange.response.endswith('["Basic [hidden]", "[hidden]", "[hidden]"]')
    assert "Authorization: [hidden]" in failure.exchange.request
