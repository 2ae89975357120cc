"""The failures that both HTTP protocols have."""

import json
import re
from typing import Annotated

from pydantic import Field

from oo_admin.llm.messages import Failure, FailureKind, Reply
from oo_admin.llm.safe_text import excerpt

TokenCount = Annotated[int, Field(ge=0, lt=2**31)]

REFUSED = Failure(FailureKind.REFUSED, "The model refused to answer.")
CUT_OFF = Failure(FailureKind.CUT_OFF, "The answer was cut off at the limit on tokens.")

# Providers say it with a 400 or a 429, which differ from a bad request or a rate limit only in their words.
_NO_CREDIT = re.compile(
    r"insufficient_quota|credit_balance_exhausted|billing_error|billing_hard_limit_reached"
    r"|credit balance is too low|spend_limit_reached|reached your specified (?:workspace )?API usage limits",
    re.IGNORECASE,
)
# OpenAI's 429 for a request whose prompt and limit on tokens exceed a whole minute's allowance.
_NEVER_FITS = "Request too large"


def stopped_early(reason: str) -> Failure:
    return Failure(FailureKind.CUT_OFF, f"The model stopped before it had answered: {excerpt(reason)}.")


def unreachable(error: BaseException) -> Reply:
    message = f"Cannot reach the model's server: {excerpt(str(error)).rstrip('.')}."
    return Reply(failure=Failure(FailureKind.UNREACHABLE, message), passing=True)


def malformed(body: str) -> Reply:
    message = f"The server's response is not in the provider's format: {excerpt(body) or 'it is empty.'}"
    return Reply(failure=Failure(FailureKind.MALFORMED, message))


def error_status(status: int, body: str, retry_after: str, key_setting: str) -> Reply:
    if status == 401:
        # Providers quote a part of the key here, so the body is left out.
        message = f"The model's server refused the key (HTTP 401). Check {key_setting}."
        return Reply(failure=Failure(FailureKind.REJECTED, message), fatal=True)
    message = (
        f"The model's server answered HTTP {status}: {excerpt(_explanation(body)) or 'no reason given.'}"
    )
    if status == 402 or _NO_CREDIT.search(body):
        message = f"The account has no credit left. Add some or raise its limit, then retry. {message}"
        return Reply(failure=Failure(FailureKind.REJECTED, message), fatal=True)
    if status == 429 and _NEVER_FITS in body:
        return Reply(failure=Failure(FailureKind.REJECTED, message))
    if status in (408, 409, 429) or status >= 500:
        kind = FailureKind.RATE_LIMITED if status == 429 else FailureKind.SERVER_ERROR
        return Reply(failure=Failure(kind, message), passing=True, retry_after=retry_after)
    # These can be about one question. The others are about the account, the address or the model.
    return Reply(failure=Failure(FailureKind.REJECTED, message), fatal=status not in (400, 413, 422))


def _explanation(body: str) -> str:
    try:
        return str(json.loads(body)["error"]["message"])
    except (ValueError, LookupError, TypeError, RecursionError):
        return body
