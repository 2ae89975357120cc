"""The bases of settings and results that are stored as JSON."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import InitErrorDetails

from oo_admin.errors import InvalidInput


class Record(BaseModel):
    """Frozen, with no unknown field and no NaN."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def checked(cls, /, **fields: Any) -> Self:
        """Like the constructor, but it refuses with `InvalidInput`."""
        try:
            return cls(**fields)
        except ValidationError as error:
            raise InvalidInput.from_pydantic(error, cls) from None


class LenientRecord(Record):
    """For what was measured: an unknown field is skipped and NaN accepted, so neither costs a result."""

    model_config = ConfigDict(extra="ignore", allow_inf_nan=True)


def refuse_at(problems: Mapping[tuple[str | int, ...], str]) -> None:
    """In a validator, refuse each of these places inside the field, if there are any."""
    errors = [
        InitErrorDetails(type="value_error", loc=place, input=None, ctx={"error": ValueError(text)})
        for place, text in problems.items()
    ]
    if errors:
        raise ValidationError.from_exception_data("Record", errors)
