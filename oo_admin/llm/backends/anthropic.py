"""Anthropic's Messages API, through its own library."""

import ssl
from typing import Any

import anthropic
import httpx
from django.conf import settings
from pydantic import BaseModel, ValidationError

from oo_admin.jobs.kinds import JobFailed
from oo_admin.llm.backends import http
from oo_admin.llm.messages import Failure, Question, Reply, timed_out
from oo_admin.model_spec import ModelSpec
from oo_admin.proxies import proxy_for

_HOSTED = "https://api.anthropic.com"


class _Block(BaseModel):
    type: str
    text: str = ""


class _Tokens(BaseModel):
    input_tokens: http.TokenCount = 0
    output_tokens: http.TokenCount = 0
    cache_creation_input_tokens: http.TokenCount | None = None
    cache_read_input_tokens: http.TokenCount | None = None

    @property
    def of_prompt(self) -> int:
        """`input_tokens` leaves out the part of the prompt that the server has cached."""
        return (
            self.input_tokens + (self.cache_creation_input_tokens or 0) + (self.cache_read_input_tokens or 0)
        )


class _Message(BaseModel):
    """The library does not check what a server sends, so this does."""

    content: list[_Block]
    stop_reason: str
    usage: _Tokens = _Tokens()

    @property
    def failure(self) -> Failure | None:
        known = {"end_turn": None, "refusal": http.REFUSED, "max_tokens": http.CUT_OFF}
        return known.get(self.stop_reason, http.stopped_early(self.stop_reason))


class AnthropicBackend:
    def __init__(self, spec: ModelSpec, seconds: float) -> None:
        if not settings.ANTHROPIC_API_KEY:
            raise JobFailed("ANTHROPIC_API_KEY is not set for the worker. Set it for every process.")
        self._model, self._seconds = spec.model, seconds
        url = settings.ANTHROPIC_BASE_URL or _HOSTED
        try:
            proxy = proxy_for(httpx.URL(url))
        except httpx.ConnectError as error:
            raise JobFailed(str(error)) from None
        # The library's retries would escape the cap, and wait as long as the server says.
        self._client = anthropic.Anthropic(
            api_key=settings.ANTHROPIC_API_KEY,
            base_url=url,
            timeout=seconds,
            max_retries=0,
            http_client=anthropic.DefaultHttpxClient(
                # A redirect would take the key along.
                follow_redirects=False,
                trust_env=False,
                proxy=proxy,
                # Without `trust_env`, the library would pass over SSL_CERT_FILE too.
                verify=ssl.create_default_context(),
            ),
        )

    def call(self, question: Question) -> Reply:
        options: dict[str, Any] = {"system": question.system} if question.system else {}
        if question.schema:
            schema = anthropic.transform_schema(dict(question.schema))
            options["output_config"] = {"format": {"type": "json_schema", "schema": schema}}
        try:
            response = self._client.messages.with_raw_response.create(
                model=self._model,
                max_tokens=question.max_tokens,
                messages=[{"role": "user", "content": question.prompt}],
                **options,
            )
        except anthropic.APITimeoutError:
            return timed_out(self._seconds)
        except anthropic.APIConnectionError as error:
            return http.unreachable(error.__cause__ or error)
        except anthropic.APIStatusError as error:
            retry_after = error.response.headers.get("Retry-After", "")
            return http.error_status(error.status_code, error.response.text, retry_after, "ANTHROPIC_API_KEY")
        return _reply(response.http_response.text)

    def close(self) -> None:
        self._client.close()


def _reply(body: str) -> Reply:
    try:
        message = _Message.model_validate_json(body)
    except ValidationError:
        return http.malformed(body)
    text = "".join(block.text for block in message.content if block.type == "text")
    tokens = message.usage.of_prompt, message.usage.output_tokens
    return Reply(text, message.failure, *tokens, hit_limit=message.failure is http.CUT_OFF)
