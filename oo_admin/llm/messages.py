"""What goes to a model and what comes back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Generic, Protocol, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Question:
    system: str
    prompt: str
    # Questions that differ only in this are asked, and cached, separately.
    sample: int = 0
    # A JSON schema for the answer. Commands and some servers ignore it, so the prompt must say it too.
    schema: Mapping[str, Any] | None = None
    # Added to a command's environment.
    env: Mapping[str, str] = field(default_factory=dict)
    # The limit to start with. It is raised for a model that needs more, which leaves the cache's key alone.
    max_tokens: int = 1024


class Unreadable(Exception):
    """Raised by whatever reads an answer. The message says what is wrong with it."""


class FailureKind(StrEnum):
    """The values are stored."""

    EMPTY = "empty"
    CUT_OFF = "cut_off"
    REFUSED = "refused"
    UNREADABLE = "unreadable"
    TIMEOUT = "timeout"
    UNREACHABLE = "unreachable"
    RATE_LIMITED = "rate_limited"
    SERVER_ERROR = "server_error"
    REJECTED = "rejected"
    MALFORMED = "malformed"
    COMMAND_FAILED = "command_failed"

    @property
    def label(self) -> str:
        return self.replace("_", " ").capitalize()


@dataclass(frozen=True)
class Failure:
    kind: FailureKind
    message: str


@dataclass(frozen=True)
class Answer(Generic[T]):
    """It has a value or a failure. `text` is whatever the model wrote, in either case."""

    value: T | None
    text: str
    failure: Failure | None = None


@dataclass(frozen=True)
class Reply:
    """The outcome of one call."""

    text: str = ""
    failure: Failure | None = None
    input_tokens: int = 0
    output_tokens: int = 0
    # The same call may well succeed later.
    passing: bool = False
    retry_after: str = ""
    # No call will succeed until the operator changes something.
    fatal: bool = False
    # The model used up the limit on tokens.
    hit_limit: bool = False
    # The server does not take this field of the request, and the back end can do without it.
    refused_field: str = ""


class Backend(Protocol):
    def call(self, question: Question) -> Reply:
        """Several threads call it at once."""

    def close(self) -> None:
        """It may be called while calls are under way."""


def timed_out(seconds: float, passing: bool = True) -> Reply:
    return Reply(
        failure=Failure(FailureKind.TIMEOUT, f"There was no answer in {seconds:g} s."), passing=passing
    )
