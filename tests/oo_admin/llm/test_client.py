import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from django.core.management import call_command
from django.db import connection
from django.template import Context, Template

from oo_admin.commands import BadInput
from oo_admin.jobs.kinds import JobFailed
from oo_admin.llm.cache import Cache
from oo_admin.llm.client import Question, usage_of
from oo_admin.llm.models import CachedAnswer
from oo_admin.model_spec import ModelSpec
from oo_admin.retries import OUTAGE_LENGTH
from tests.harness.model_servers import HANG, OVERLOADED, PROSE, REFUSAL, Error, OpenAIServer, in_turn

NUMBERS = [str(n) for n in range(12)]


class Cancelled(Exception):
    pass


@pytest.fixture
def server(settings):
    with OpenAIServer(lambda asked: asked.prompt) as running:
        yield running.configure(settings)


def values(answers):
    return [answer.value for answer in answers]


def test_calls_overlap_up_to_the_limit_and_answers_keep_their_order(server, ask, settings):
    settings.OO_LLM_CONCURRENCY, together = 3, threading.Barrier(3, timeout=20)
    server.script = lambda asked: (together.wait(), asked.prompt)[1]

    assert values(ask(server, *NUMBERS)) == list(range(12))
    assert server.most_at_once == 3


def test_a_question_is_paid_for_once_in_a_batch_and_across_batches(server, ask, job):
    assert values(ask(server, "1", "2", "1")) == [1, 2, 1]
    assert values(ask(server, "2", "3")) == [2, 3]

    usage = usage_of(job.pk)
    assert (len(server.asked), usage.calls, usage.cache_hits) == (3, 3, 1)


def test_whatever_can_change_the_answer_makes_another_question(server, ask, settings):
    counter = itertools.count()
    server.script = lambda asked: str(next(counter))
    first = Question("a", "b")
    changes = {"system": "c", "prompt": "c", "sample": 1, "schema": {"type": "integer"}, "env": {"A": "1"}}
    questions = [first, *(replace(first, **{name: value}) for name, value in changes.items())]

    assert len(set(values(ask(server, *questions)))) == 6
    with OpenAIServer("99") as other:
        assert values(ask(other.configure(settings), first)) == [99]


def test_a_failed_question_is_asked_again(server, ask):
    server.script = in_turn(PROSE, "5")

    assert [ask(server, "a")[0].value for _ in range(3)] == [None, 5, 5]
    assert len(server.asked) == 2


def test_a_cached_answer_that_no_longer_reads_is_replaced(server, ask):
    server.script = in_turn(PROSE, "5")
    ask(server, "a", read=str)

    assert values(ask(server, "a")) == [5]
    assert CachedAnswer.objects.get().text == "5"


def test_answers_that_came_before_a_cancel_are_kept(server, ask):
    server.script = lambda asked: HANG if asked.prompt == "0" else asked.prompt

    def cancel(share):
        if share == 0.75:
            raise Cancelled

    with pytest.raises(Cancelled):
        ask(server, *NUMBERS[:4], on_progress=cancel)
    assert sorted(CachedAnswer.objects.values_list("text", flat=True)) == ["1", "2", "3"]


def test_the_cap_holds_over_attempts_and_a_higher_one_goes_on_from_there(server, ask, settings):
    settings.OO_LLM_MAX_CALLS = 5
    for _ in range(2):
        with pytest.raises(JobFailed, match="cap of 5 calls"):
            ask(server, *NUMBERS)
    assert len(server.asked) == CachedAnswer.objects.count() == 5

    settings.OO_LLM_MAX_CALLS = 12
    assert values(ask(server, *NUMBERS)) == list(range(12))
    assert len(server.asked) == 12


def test_retries_count_towards_the_cap(server, ask, settings):
    settings.OO_LLM_MAX_CALLS, server.script = 2, OVERLOADED

    with pytest.raises(JobFailed, match="cap"):
        ask(server, "a")
    assert len(server.asked) == 2


@pytest.mark.django_db(transaction=True)
def test_workers_share_the_cap(server, ask, settings):
    settings.OO_LLM_MAX_CALLS = 10

    def work(worker):
        with pytest.raises(JobFailed, match="cap"):
            ask(server, *(f"{worker}{n}" for n in NUMBERS))
        connection.close()

    with ThreadPoolExecutor() as workers:
        list(workers.map(work, "123"))
    assert len(server.asked) == 10


def test_a_server_that_fails_everything_fails_the_job_but_a_model_that_refuses_does_not(
    server, ask, settings
):
    settings.OO_LLM_CONCURRENCY, server.script = 1, Error(400, "x", "Your credit is used up.")
    with pytest.raises(JobFailed, match="Your credit is used up"):
        ask(server, *NUMBERS)
    assert len(server.asked) == OUTAGE_LENGTH

    server.script = REFUSAL
    assert values(ask(server, *NUMBERS)) == [None] * 12


def test_the_card_shows_failures_with_the_answer_as_text(server, ask, job):
    card = Template("{% load llm %}{% model_usage job %}")
    assert not card.render(Context({"job": job})).strip()

    ask(server, "<b>one\x00</b>", "2")
    html = card.render(Context({"job": job}))

    assert "<strong>Unreadable:</strong> 1." in html
    assert "&lt;b&gt;one\ufffd&lt;/b&gt;" in html


def test_the_operator_can_list_and_clear_the_cache(server, ask, capsys, monkeypatch):
    monkeypatch.setattr("oo_admin.commands.migrate", lambda: None)
    CachedAnswer.objects.create(key="k", model="other", text="1")
    ask(server, "1", "2")

    call_command("model_cache", "list")
    with pytest.raises(BadInput, match="Did you mean 'test-model'"):
        call_command("model_cache", "clear", model="test-modle")
    call_command("model_cache", "clear", model="test-model")

    assert capsys.readouterr().out == "other: 1 answer\ntest-model: 2 answers\nCleared 2 answers.\n"
    assert CachedAnswer.objects.get().model == "other"


def test_failures_in_a_row_are_counted_over_turns_and_afresh_on_a_retry(server, ask):
    server.script = OVERLOADED
    for _ in range(2):
        assert values(ask(server, *NUMBERS[: OUTAGE_LENGTH - 1])) == [None] * (OUTAGE_LENGTH - 1)
        with pytest.raises(JobFailed, match="in a row"):
            ask(server, "a")


def test_the_key_of_an_answer_is_the_one_that_the_first_release_stored():
    cache = Cache(ModelSpec(backend="openai", model="m", url="http://127.0.0.1/v1"))
    key = cache.key(Question("a", "b", 1, {"type": "object"}, max_tokens=2000))
    assert key == "b98da5697ce90885387ce82ee889f2b181461266030475ab00ce9cf7f0060c96"
