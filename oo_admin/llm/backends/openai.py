"""OpenAI's chat completions, which most local and hosted servers also speak."""

import re
from collections.abc import Container
from typing import Any

import httpx
from django.conf import settings
from pydantic import BaseModel, Field, ValidationError

from oo_admin.llm.backends import http
from oo_admin.llm.messages import Failure, FailureKind, Question, Reply, timed_out
from oo_admin.model_spec import ModelSpec
from oo_admin.outbound import HostNotAllowed, ResponseTooLarge, outbound_client

# The fields that some servers do not take, and how an error shows it.
_REFUSALS = {
    # OpenAI's newer models insist on a name for the limit that many other servers ignore.
    "max_tokens": re.compile("max_completion_tokens"),
    "response_format": re.compile(r"response.format|json.schema|structured.output|\bstrict\b", re.IGNORECASE),
}


class _Part(BaseModel):
    type: str = "text"
    text: str | None = None
    refusal: str | None = None


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    refusal: str | None = None

    @property
    def text(self) -> str:
        """Without the parts that hold thinking."""
        if isinstance(self.content, list):
            return "".join(part.text or "" for part in self.content if part.type in ("text", "output_text"))
        return self.content or ""

    @property
    def refusal_text(self) -> str:
        parts = self.content if isinstance(self.content, list) else []
        return self.refusal or "".join(part.refusal or "" for part in parts)


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None

    @property
    def failure(self) -> Failure | None:
        if self.message.refusal_text or self.finish_reason == "content_filter":
            return http.REFUSED
        if self.finish_reason == "length":
            return http.CUT_OFF
        if self.finish_reason in (None, "stop", "eos"):
            return None
        return http.stopped_early(str(self.finish_reason))


class _Tokens(BaseModel):
    prompt_tokens: http.TokenCount = 0
    completion_tokens: http.TokenCount = 0


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Tokens | None = None


class OpenAIBackend:
    def __init__(self, spec: ModelSpec, seconds: float, refused_fields: Container[str]) -> None:
        """The caller adds to `refused_fields` each one that a reply names."""
        self._spec, self._seconds, self._refused = spec, seconds, refused_fields
        # An old job may name a server that the operator has since replaced. The key is not for that one.
        is_configured = spec.url == settings.OO_LLM_URL
        key = settings.OO_LLM_API_KEY if is_configured else ""
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        self._client = outbound_client(seconds, headers, any_host=is_configured)

    def call(self, question: Question) -> Reply:
        body = self._body(question)
        try:
            response = self._client.post(f"{self._spec.url}/chat/completions", json=body)
        except HostNotAllowed as error:
            return Reply(failure=Failure(FailureKind.UNREACHABLE, str(error)), fatal=True)
        except ResponseTooLarge as error:
            return Reply(failure=Failure(FailureKind.MALFORMED, str(error)))
        except httpx.ConnectTimeout as error:
            return http.unreachable(error)
        except httpx.TimeoutException:
            return timed_out(self._seconds)
        except httpx.TransportError as error:
            return http.unreachable(error)
        if response.is_success:
            return _reply(response.text)
        retry_after = response.headers.get("Retry-After", "")
        reply = http.error_status(response.status_code, response.text, retry_after, "OO_LLM_API_KEY")
        # Some servers answer a request that fails their validation with a 500.
        if response.status_code in (400, 422, 500, 501):
            for field, refusal in _REFUSALS.items():
                if field in body and refusal.search(response.text):
                    return Reply(failure=reply.failure, refused_field=field)
        return reply

    def close(self) -> None:
        self._client.close()

    def _body(self, question: Question) -> dict[str, Any]:
        turns = [("system", question.system), ("user", question.prompt)]
        body: dict[str, Any] = {
            "model": self._spec.model,
            "messages": [{"role": role, "content": content} for role, content in turns if content],
            "max_completion_tokens" if "max_tokens" in self._refused else "max_tokens": question.max_tokens,
        }
        if question.schema and "response_format" not in self._refused:
            schema = {"name": "answer", "strict": True, "schema": question.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        return body


def _reply(body: str) -> Reply:
    try:
        completion = _Completion.model_validate_json(body)
    except ValidationError:
        return http.malformed(body)
    choice, tokens = completion.choices[0], completion.usage or _Tokens()
    text = choice.message.refusal_text or choice.message.text
    hit_limit = choice.failure is http.CUT_OFF
    return Reply(text, choice.failure, tokens.prompt_tokens, tokens.completion_tokens, hit_limit=hit_limit)
