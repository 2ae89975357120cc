"""Loopback servers that speak each provider's documented protocol, and a command, all following a script.

    with AnthropicServer(in_turn(RATE_LIMITED, "an answer")) as server:
        server.configure(settings)  # or give `server.env` to a program
        ... server.spec ... server.asked ...

A script is one outcome, or a function from an `Asked` to one. An outcome is the answer's text, a dict or
list that is sent as JSON, or one of the constants below.
"""

import json
import shlex
import sys
import textwrap
from dataclasses import dataclass

from oo_admin.model_spec import ModelSpec
from tests.harness.policy_service import DROP, HANG, PolicyService, Reply

__all__ = ["DROP", "HANG", "Reply"]

KEY = "sk-test-0123456789abcdef"
INPUT_TOKENS, OUTPUT_TOKENS = 11, 7


@dataclass(frozen=True)
class Asked:
    system: str
    prompt: str
    body: dict
    headers: dict


@dataclass(frozen=True)
class Error:
    status: int
    type: str
    message: str
    retry_after: str = ""


@dataclass(frozen=True)
class Stopped:
    """An answer that ends for another reason than being complete."""

    reason: str
    text: str


RATE_LIMITED = Error(429, "rate_limit_error", "Too many requests.", retry_after="0")
OVERLOADED = Error(529, "overloaded_error", "Overloaded")
REFUSAL = Stopped("refusal", "I cannot help with that.")
CUT_OFF = Stopped("max_tokens", '{"action": "do')
PROSE = "Well, that would depend on the day."
EMPTY = ""


def in_turn(*outcomes):
    """A script that gives each outcome once, and then keeps to the last."""
    remaining = iter(outcomes)
    return lambda asked: next(remaining, outcomes[-1])


class _ModelServer(PolicyService):
    def __init__(self, script, latency=0):
        super().__init__(latency=latency)
        self.script, self.asked = script, []

    def configure(self, settings):
        for name, value in self.env.items():
            setattr(settings, name, value)
        return self

    def serve(self, call):
        headers = {name.lower(): value for name, value in call.headers.items()}
        if call.path != self.path:
            return self._error(Error(404, "not_found_error", "Not found"))
        if not self.is_authorised(headers):
            return self._error(Error(401, "authentication_error", "Incorrect API key provided."))
        turns = {message["role"]: message["content"] for message in call.body["messages"]}
        asked = Asked(call.body.get("system") or turns.get("system", ""), turns["user"], call.body, headers)
        self.asked.append(asked)
        outcome = self.script(asked) if callable(self.script) else self.script
        if isinstance(outcome, Reply):
            return outcome
        if isinstance(outcome, Error):
            return self._error(outcome)
        if not isinstance(outcome, Stopped):
            outcome = Stopped("end_turn", outcome if isinstance(outcome, str) else json.dumps(outcome))
        return Reply(body=self.completion(outcome, call.body["model"]))

    def _error(self, error):
        body = {"type": "error", "error": {"type": error.type, "message": error.message}}
        return Reply(error.status, body, {"Retry-After": error.retry_after} if error.retry_after else {})


class AnthropicServer(_ModelServer):
    path = "/v1/messages"
    no_credit = Error(
        400, "invalid_request_error", "Your credit balance is too low to access the Anthropic API."
    )
    spending_limit = Error(400, "invalid_request_error", "You have reached your specified API usage limits.")

    @property
    def env(self):
        return {
            "ANTHROPIC_API_KEY": KEY,
            "ANTHROPIC_BASE_URL": self.url,
            "OO_LLM_URL": "",
            "OO_LLM_MODEL": "test-model",
        }

    @property
    def spec(self):
        return ModelSpec(backend="anthropic", model="test-model", url=self.url)

    def is_authorised(self, headers):
        key = headers.get("x-api-key") or headers.get("authorization", "").removeprefix("Bearer ")
        return key == KEY and "anthropic-version" in headers

    def completion(self, outcome, model):
        thinking = {"type": "thinking", "thinking": "Let me see.", "signature": "c2ln"}
        return {
            "id": "msg_1",
            "type": "message",
            "role": "assistant",
            "model": model,
            "content": [thinking, {"type": "text", "text": outcome.text}] if outcome.text else [],
            "stop_reason": outcome.reason,
            "stop_sequence": None,
            "usage": {
                "input_tokens": INPUT_TOKENS - 4,
                "cache_read_input_tokens": 4,
                "cache_creation_input_tokens": None,
                "output_tokens": OUTPUT_TOKENS,
            },
        }


class OpenAIServer(_ModelServer):
    path = "/v1/chat/completions"
    no_credit = Error(429, "insufficient_quota", "You exceeded your current quota.")
    spending_limit = Error(400, "billing_hard_limit_reached", "Billing hard limit has been reached.")

    @property
    def env(self):
        return {"OO_LLM_API_KEY": KEY, "OO_LLM_URL": f"{self.url}/v1", "OO_LLM_MODEL": "test-model"}

    @property
    def spec(self):
        return ModelSpec(backend="openai", model="test-model", url=f"{self.url}/v1")

    def is_authorised(self, headers):
        return headers.get("authorization") == f"Bearer {KEY}"

    def completion(self, outcome, model):
        message = {"role": "assistant", "content": outcome.text, "refusal": None}
        if outcome.reason == "refusal":
            message |= {"content": None, "refusal": outcome.text}
        reason = "length" if outcome.reason == "max_tokens" else "stop"
        return {
            "id": "chatcmpl-1",
            "object": "chat.completion",
            "created": 0,
            "model": model,
            "choices": [{"index": 0, "message": message, "finish_reason": reason}],
            "usage": {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS},
        }


class ScriptedCommand:
    """A command that runs `code`, Python that has `prompt`, `json`, `os` and `sys` and prints the answer."""

    def __init__(self, folder, code):
        script, self._log = folder / "model.py", folder / "prompts.jsonl"
        script.write_text(
            "import json, os, sys\n"
            "prompt = sys.stdin.read()\n"
            f"with open({str(self._log)!r}, 'a') as log: log.write(json.dumps(prompt) + '\\n')\n"
            + textwrap.dedent(code)
        )
        self.command = shlex.join([sys.executable, "-I", "-S", str(script)])
        self.spec = ModelSpec(backend="command", command=self.command)
        self.env = {"OO_LLM_COMMAND": self.command}

    @property
    def prompts(self):
        return [json.loads(line) for line in self._log.read_text().splitlines()] if self._log.exists() else []
