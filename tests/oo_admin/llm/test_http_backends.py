"""What both protocols must do, against a server that speaks each."""

import time
from types import SimpleNamespace
from typing import get_args

import pytest

from oo_admin.jobs.kinds import JobFailed
from oo_admin.llm import retries
from oo_admin.llm.client import FailureKind, Question, usage_of
from oo_admin.llm.configuration import DEFAULT_ANTHROPIC_MODEL
from oo_admin.llm.models import CachedAnswer
from tests.harness import model_servers as servers
from tests.harness.model_servers import KEY, AnthropicServer, Error, OpenAIServer, Reply, in_turn

SCHEMA = {"type": "object", "properties": {"n": {"type": "integer"}}, "additionalProperties": False}


@pytest.fixture(params=[AnthropicServer, OpenAIServer])
def server(request, settings):
    with request.param("42") as running:
        yield running.configure(settings)


def test_an_answer_is_read_and_its_tokens_are_counted(server, ask, job):
    [answer] = ask(server, Question("Be brief.", "How many?", schema=SCHEMA, max_tokens=50))

    assert (answer.value, answer.text, answer.failure) == (42, "42", None)
    [asked] = server.asked
    assert (asked.system, asked.prompt, asked.body["max_tokens"]) == ("Be brief.", "How many?", 50)
    wanted = asked.body.get("output_config", {}).get("format") or asked.body["response_format"]["json_schema"]
    assert wanted["schema"] == SCHEMA
    assert wanted.get("strict") is (True if isinstance(server, OpenAIServer) else None)
    assert "temperature" not in asked.body
    usage = usage_of(job.pk)
    assert (usage.calls, usage.input_tokens, usage.output_tokens) == (1, 11, 7)


def test_a_rate_limit_an_overload_and_a_dropped_connection_are_retried(server, ask, job):
    server.script = in_turn(servers.RATE_LIMITED, servers.OVERLOADED, servers.DROP, "42")

    assert ask(server, "a")[0].value == 42
    usage = usage_of(job.pk)
    assert (len(server.asked), usage.calls, usage.retries, usage.n_failures) == (4, 4, 3, 0)


@pytest.mark.parametrize(("retry_after", "longest"), [("0.2", 30), ("86400", 0.2)])
def test_retry_after_is_obeyed_up_to_a_limit(server, ask, monkeypatch, retry_after, longest):
    monkeypatch.setattr(retries, "LONGEST_WAIT_SECONDS", longest)
    times, script = [], in_turn(Error(429, "rate_limit_error", "Slow down.", retry_after), "42")
    server.script = lambda asked: times.append(time.monotonic()) or script(asked)

    assert ask(server, "a")[0].value == 42
    assert times[1] - times[0] >= 0.2


def test_every_bad_answer_is_a_counted_failure_that_is_not_cached(server, ask, job, settings):
    settings.OO_LLM_MAX_TOKENS = 1000
    outcomes = {
        FailureKind.UNREADABLE: servers.PROSE,
        FailureKind.REFUSED: servers.REFUSAL,
        # It would read as a number, were the reason for stopping ignored.
        FailureKind.CUT_OFF: servers.Stopped("max_tokens", "4"),
        FailureKind.EMPTY: servers.EMPTY,
        FailureKind.SERVER_ERROR: servers.OVERLOADED,
        FailureKind.REJECTED: Error(400, "invalid_request_error", "The prompt is too long."),
        FailureKind.MALFORMED: Reply(body=b"<html>Sign in</html>"),
    }
    server.script = lambda asked: outcomes[asked.prompt]

    answers = ask(server, *outcomes)

    assert [(answer.value, answer.failure.kind) for answer in answers] == [(None, kind) for kind in outcomes]
    assert answers[0].text == servers.PROSE
    assert {each.kind: each.count for each in usage_of(job.pk).failures} == dict.fromkeys(outcomes, 1)
    assert len(server.asked) == 6 + retries.ATTEMPTS
    assert not CachedAnswer.objects.exists()


def test_a_hang_is_tried_twice_and_is_then_a_timeout(server, ask, settings, job):
    settings.OO_LLM_TIMEOUT, server.script = 0.1, servers.HANG

    assert ask(server, "a")[0].failure.kind is FailureKind.TIMEOUT
    assert usage_of(job.pk).calls == 2


def test_a_trickle_of_bytes_cannot_outlast_the_timeout(server, ask, settings, monkeypatch):
    monkeypatch.setattr(retries, "_GRACE_SECONDS", 0)
    settings.OO_LLM_TIMEOUT, server.script = 0.1, Reply(body=b" " * 500, seconds_per_byte=0.01)

    assert ask(server, "a")[0].failure.kind is FailureKind.TIMEOUT


def test_a_wrong_key_fails_the_job_without_asking_the_rest(server, ask, settings):
    settings.ANTHROPIC_API_KEY = settings.OO_LLM_API_KEY = "sk-another-key"

    with pytest.raises(JobFailed, match=r"refused the key .* Check \w+_API_KEY"):
        ask(server, *map(str, range(20)))
    assert len(server.calls) == settings.OO_LLM_CONCURRENCY


def test_a_dead_server_fails_the_job(server, ask):
    server.stop()

    with pytest.raises(JobFailed, match="Cannot reach the model's server"):
        ask(server, "a")


def test_a_redirect_is_not_followed(server, ask):
    server.script = Reply(307, b"", {"Location": f"{server.url}/elsewhere"})

    with pytest.raises(JobFailed, match="HTTP 307"):
        ask(server, "a")
    assert len(server.calls) == 1


def test_a_key_that_the_server_echoes_is_hidden(server, ask, caplog):
    caplog.set_level("DEBUG")
    server.script = lambda asked: Error(400, "x", f"Bad {KEY}") if asked.prompt == "a" else f"Is it {KEY}?"

    error, echo = ask(server, "a", "b", read=str)

    assert error.failure.message.endswith("Bad [key]")
    assert echo.value == CachedAnswer.objects.get().text == "Is it [key]?"
    assert KEY not in caplog.text


def test_the_operators_url_needs_no_entry_in_the_allow_list(ask, settings):
    settings.OO_ALLOWED_OUTBOUND_HOSTS = []
    with OpenAIServer("42") as server:
        assert ask(server.configure(settings), "a")[0].value == 42

        settings.OO_LLM_URL = ""
        with pytest.raises(JobFailed, match="OO_ALLOWED_OUTBOUND_HOSTS"):
            ask(server, "b")


def test_a_server_that_was_replaced_does_not_get_the_new_key(ask, settings):
    with OpenAIServer("42") as old:
        old.configure(settings)
        settings.OO_LLM_URL = f"{old.url}/new"
        with pytest.raises(JobFailed):
            ask(old, "a")
    assert "Authorization" not in old.calls[0].headers


def test_the_limit_on_tokens_takes_its_newer_name_when_the_server_insists(ask, settings):
    insisting = Error(400, "invalid_request_error", "Use 'max_completion_tokens' instead.")
    with OpenAIServer(lambda asked: insisting if "max_tokens" in asked.body else "42") as server:
        assert ask(server.configure(settings), "a")[0].value == 42
    assert server.asked[1].body["max_completion_tokens"] == Question("", "").max_tokens


def test_a_worker_without_the_key_says_so(ask, settings):
    with AnthropicServer("42") as server:
        server.configure(settings)
        settings.ANTHROPIC_API_KEY = ""
        with pytest.raises(JobFailed, match="ANTHROPIC_API_KEY is not set"):
            ask(server, "a")


def test_the_default_model_is_one_that_the_library_lists():
    from anthropic.types import Model

    assert DEFAULT_ANTHROPIC_MODEL in get_args(get_args(Model)[0])


def limits_asked(server):
    return [asked.body["max_tokens"] for asked in server.asked]


def test_a_thinking_model_gets_room_and_the_job_remembers_how_much(server, ask, job):
    server.script = lambda asked: (
        "42" if asked.body["max_tokens"] > 20_000 else servers.Stopped("max_tokens", "")
    )

    assert [ask(server, prompt)[0].value for prompt in "aba"] == [42] * 3
    assert limits_asked(server) == [1024, 4096, 16384, 32_000, 32_000]
    assert (usage_of(job.pk).output_tokens, usage_of(job.pk).n_failures) == (5 * servers.OUTPUT_TOKENS, 0)


@pytest.mark.parametrize(
    "too_high",
    [
        Error(400, "invalid_request_error", "max_tokens: 4096 > 2048, which is the maximum allowed"),
        Error(429, "tokens", "Request too large for m on tokens per min (TPM): Limit 3000, Requested 4107."),
    ],
)
def test_a_limit_that_the_model_refuses_is_not_kept(server, ask, too_high):
    server.script = in_turn(servers.CUT_OFF, too_high, "42")

    assert "OO_LLM_MAX_TOKENS" in ask(server, "a")[0].failure.message
    assert ask(server, "b")[0].value == 42
    assert limits_asked(server) == [1024, 4096, 1024]


def test_a_model_that_is_always_cut_off_fails_the_job(server, ask, settings):
    settings.OO_LLM_MAX_TOKENS, settings.OO_LLM_CONCURRENCY, server.script = 500, 1, servers.CUT_OFF

    with pytest.raises(JobFailed, match="raise OO_LLM_MAX_TOKENS"):
        ask(server, *map(str, range(20)))
    assert limits_asked(server) == [500] * 8


@pytest.mark.parametrize("cause", ["no_credit", "spending_limit"])
def test_exhausted_credit_fails_the_job_at_the_first_call(server, ask, settings, cause):
    settings.OO_LLM_CONCURRENCY, server.script = 1, in_turn(getattr(server, cause), "42")

    with pytest.raises(JobFailed, match="no credit left"):
        ask(server, "a", "b")
    assert len(server.asked) == 1
    assert [each.value for each in ask(server, "a", "b")] == [42, 42]


@pytest.mark.parametrize("retry_after", ["", "1", "60"])
def test_a_rate_limit_is_waited_out_for_a_minute_and_then_fails_the_job(
    ask, settings, monkeypatch, retry_after
):
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(retries, "time", clock)
    monkeypatch.setattr(retries, "FIRST_WAIT_SECONDS", 0.5)
    monkeypatch.setattr(retries, "_TICK_SECONDS", 0.0005)
    settings.OO_LLM_TIMEOUT, limited = 1e6, Error(429, "rate_limit_error", "Slow down.", retry_after)
    arrivals = retries._CallsUnderWay.arrivals

    def a_second_passes_when_idle(under_way):
        clock.now += not under_way
        return arrivals(under_way)

    monkeypatch.setattr(retries._CallsUnderWay, "arrivals", a_second_passes_when_idle)
    with OpenAIServer(lambda asked: "42" if clock.now >= 60 and asked.prompt == "a" else limited) as server:
        assert ask(server.configure(settings), "a")[0].value == 42
        with pytest.raises(JobFailed, match="HTTP 429"):
            ask(server, "b")


@pytest.mark.parametrize(
    "refusal",
    [
        Error(400, "invalid_request_error", "This response_format type is unavailable now"),
        Error(
            422, "invalid_request_error", "unknown variant `json_schema`, expected `text` or `json_object`"
        ),
    ],
)
def test_a_server_that_refuses_schemas_is_sent_one_only_once(ask, settings, refusal):
    with OpenAIServer(lambda asked: refusal if "response_format" in asked.body else "42") as server:
        server.configure(settings)
        assert [ask(server, Question("", prompt, schema=SCHEMA))[0].value for prompt in "ab"] == [42, 42]
    assert len(server.asked) == 3


@pytest.mark.parametrize(
    ("content", "value"),
    [
        (
            [
                {"type": "thinking", "thinking": [{"type": "text", "text": "7"}]},
                {"type": "text", "text": "42"},
            ],
            42,
        ),
        ("<think>7</think>\n42", 42),
        ("7, I guess.</think>42", 42),
        ("<think>7", None),
        ([{"type": "text", "text": "7"}, {"type": "refusal", "refusal": "No."}], None),
    ],
)
def test_only_the_answer_is_read_from_parts_and_thinking(ask, settings, content, value):
    body = {"choices": [{"message": {"content": content}, "finish_reason": "stop"}]}
    with OpenAIServer(Reply(body=body)) as server:
        assert ask(server.configure(settings), "a")[0].value == value
