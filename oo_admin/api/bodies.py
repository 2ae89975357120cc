"""What the bodies of requests are made of."""

from typing import Annotated, Any

from django.utils.crypto import salted_hmac
from pydantic import ConfigDict, PlainSerializer, WithJsonSchema, field_validator

from oo_admin.record import Record
from oo_admin.text import no_nul


class StrictBody(Record):
    """JSON has types of its own, so `true` and "5" are not counts. Text is trimmed, as a form trims it."""

    model_config = ConfigDict(strict=True, str_strip_whitespace=True)

    @field_validator("*")
    @classmethod
    def _no_nul(cls, value: Any) -> Any:
        for each in value if isinstance(value, list | dict) else [value]:
            if isinstance(each, str):
                no_nul(each)
        return value


def _keyed_digest(secret: str) -> str:
    return salted_hmac(__name__, secret, algorithm="sha256").hexdigest()


# The body's digest is stored with an `Idempotency-Key`. A plain one would let a password be guessed from it.
Secret = Annotated[
    str,
    PlainSerializer(_keyed_digest, when_used="json"),
    WithJsonSchema({"type": "string", "writeOnly": True}),
]
