"""Asking a model on behalf of a job."""

from collections.abc import Callable, Container, Sequence
from contextlib import ExitStack, closing
from functools import cached_property
from typing import Self, TypeVar
from uuid import UUID

from django.conf import settings
from django.db import transaction

from oo_admin.llm.cache import Cache
from oo_admin.llm.json_in_text import without_thinking
from oo_admin.llm.messages import Answer, Backend, Failure, FailureKind, Question, Reply, Unreadable
from oo_admin.llm.retries import Caller
from oo_admin.llm.safe_text import cleaned, excerpt
from oo_admin.llm.usage import Meter, usage_of
from oo_admin.model_spec import ModelSpec

__all__ = ["Answer", "Asker", "Failure", "FailureKind", "Question", "Unreadable", "usage_of"]

T = TypeVar("T")


class Asker:
    """Use it in a `with`, outside any transaction. Leaving the block ends the commands still running."""

    def __init__(self, spec: ModelSpec, job_id: UUID) -> None:
        self._spec, self._cache, self._meter = spec, Cache(spec), Meter(job_id, spec.label)
        self._opened = ExitStack()
        # The last call failed in a way that could be the start of an outage: a bad moment for a checkpoint.
        self.is_failing = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._opened.close()

    def ask(
        self,
        questions: Sequence[Question],
        read: Callable[[str], T],
        on_progress: Callable[[float], None] = lambda share: None,
    ) -> list[Answer[T]]:
        """An answer to each question, in order. Raises `JobFailed` when going on would be pointless.

        `read` parses a text or raises `Unreadable`. `on_progress` gets the share that is answered,
        several times a second, and may raise to stop.
        """
        keys = [self._cache.key(question) for question in questions]
        distinct = dict(zip(keys, questions, strict=True))
        answers = self._from_cache(list(distinct), read)

        def on_reply(key: str, reply: Reply) -> None:
            answers[key] = self._record_reply(key, reply, read)

        def tick() -> None:
            on_progress(len(answers) / len(distinct) if distinct else 1.0)

        tick()
        if unanswered := {key: question for key, question in distinct.items() if key not in answers}:
            self._caller.call_all(unanswered, on_reply, tick)
            self.is_failing = self._caller.is_failing
        return [answers[key] for key in keys]

    @cached_property
    def _caller(self) -> Caller:
        backend = _backend_for(self._spec, self._meter.refused_fields)
        self._opened.enter_context(closing(backend))
        return Caller(backend, self._meter)

    def _from_cache(self, keys: list[str], read: Callable[[str], T]) -> dict[str, Answer[T]]:
        answers = {}
        for key, text in self._cache.find(keys).items():
            answer = _read(text, read)
            if answer.failure:
                self._cache.forget(key)
            else:
                answers[key] = answer
        self._meter.count_hits(len(answers))
        return answers

    def _record_reply(self, key: str, reply: Reply, read: Callable[[str], T]) -> Answer[T]:
        text = cleaned(reply.text)
        answer: Answer[T] = Answer(None, text, reply.failure) if reply.failure else _read(text, read)
        with transaction.atomic():
            self._meter.count_tokens(reply)
            if answer.failure:
                self._meter.count_failure(answer.failure, text)
                return answer
            standing = self._cache.keep(key, text)
        return answer if standing == text else _read(standing, read)


def _read(text: str, read: Callable[[str], T]) -> Answer[T]:
    said = without_thinking(text)
    if not said.strip():
        return Answer(None, text, Failure(FailureKind.EMPTY, "The answer is empty."))
    try:
        return Answer(read(said), text)
    except Unreadable as error:
        return Answer(None, text, Failure(FailureKind.UNREADABLE, excerpt(str(error))))


def _backend_for(spec: ModelSpec, refused_fields: Container[str]) -> Backend:
    # Each is imported only when it is used: Anthropic's library alone takes about a second.
    if spec.backend == "anthropic":
        from oo_admin.llm.backends.anthropic import AnthropicBackend

        return AnthropicBackend(spec, settings.OO_LLM_TIMEOUT)
    if spec.backend == "openai":
        from oo_admin.llm.backends.openai import OpenAIBackend

        return OpenAIBackend(spec, settings.OO_LLM_TIMEOUT, refused_fields)
    from oo_admin.llm.backends.command import CommandBackend

    return CommandBackend(spec.command, settings.OO_LLM_TIMEOUT)
