"""The base of settings and results that are stored as JSON: frozen, with no unknown field and no NaN."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from oo_admin.errors import InvalidInput


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def checked(cls, **fields: Any) -> Self:
        """Like the constructor, but it refuses with `InvalidInput`."""
        try:
            return cls(**fields)
        except ValidationError as error:
            raise InvalidInput.from_pydantic(error, cls) from None
