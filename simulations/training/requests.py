"""What someone asks to have trained, by form, flags or JSON."""

from typing import Self
from uuid import UUID

from pydantic import Field, model_validator

from oo_admin.record import Record
from policies.algorithms.terms import MAX_TERMS


class TrainingRequest(Record):
    name: str = Field(description="Of the policy to register.")
    run: UUID | None = Field(default=None, description="A finished run, whose baseline's events are read.")
    log: UUID | None = Field(default=None, description="An imported log with user ids.")
    served: bool = Field(default=False, description="Read the real decisions that were served here.")
    days: int | None = Field(default=None, ge=1, le=36_500, description="Only the latest served decisions.")
    terms: tuple[str, ...] = Field(
        default=(), max_length=MAX_TERMS, description="By default, the parent's, or else all that fit."
    )
    parameters: dict[str, float] = Field(
        default={}, description="`alpha`, `epsilon`, `forgetting` and `widening`. By default, the parent's."
    )
    parent: str | None = Field(default=None, description="A trained policy of which this is a new version.")

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if [bool(self.run), bool(self.log), self.served].count(True) != 1:
            raise ValueError("Name exactly one source: a run, a log or the served decisions.")
        if self.days and not self.served:
            raise ValueError("A number of days goes only with the served decisions.")
        return self
