"""What the API's routes for promotions take and give."""

from datetime import datetime
from typing import Annotated, Self
from uuid import UUID

from django.http import HttpRequest
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints

from oo_admin.record import Record
from oo_admin.text import no_nul
from simulations.promotion.evidence import Evidence, Finding
from simulations.promotion.forms import MAX_REASON
from simulations.promotion.models import Promotion
from simulations.records.result import Verdict

Text = Annotated[str, StringConstraints(strip_whitespace=True, max_length=MAX_REASON), AfterValidator(no_nul)]


class Rollback(Record):
    model_config = ConfigDict(strict=True)

    fallback: Text | None = Field(default=None, description="For a remote policy: a local one's name.")
    replacing: Text | None = Field(default=None, description="It is a 409 unless this policy is active.")


class NewPromotion(Rollback):
    model_config = ConfigDict(json_schema_extra={"example": {"policy": "linucb-v1", "reason": "It won."}})

    policy: Text = Field(description="A registered name, or a name in the run.")
    reason: Text = Field(default="", description="Required unless the evidence justifies the promotion.")
    run_id: UUID | None = Field(default=None, strict=False)
    trial_id: int | None = Field(default=None, ge=1, lt=2**63)
    register_as: Text = Field(default="", description="The name for settings that are not yet registered.")


class NamedCandidate(Record):
    model_config = ConfigDict(strict=True)

    policy: Text = Field(description="A registered name, or a name in the run.")
    run_id: UUID | None = Field(default=None, strict=False)


class PromotionState(BaseModel):
    id: int
    policy: str = Field(description="The registered policy that became active.")
    previous: str
    fallback: str | None
    reason: str
    decided_by: str
    decided_at: datetime
    run_id: UUID | None
    trial_id: int | None
    undoes: int | None = Field(description="For a rollback, the promotion that it undid.")
    rolled_back_by: int | None
    ended_trial_id: int | None
    verdict: Verdict | None = Field(description="That of the run, as it was then.")
    trial: Finding | None = Field(description="The trial's result, as it was then.")
    other_evidence: list[Finding] = Field(description="The contrary findings come first.")
    shortfalls: list[str] = Field(description="Why a reason was needed.")
    warnings: list[str]
    url: str = Field(description="The record's page.")

    @classmethod
    def of(cls, record: Promotion, request: HttpRequest) -> Self:
        evidence = record.evidence or Evidence()
        run_id = evidence.run.run_id if evidence.run else None
        trial_id = int(evidence.trial.id) if evidence.trial else None
        return cls(
            id=record.pk,
            policy=record.policy.name,
            previous=record.previous.name,
            fallback=record.fallback.name if record.fallback else None,
            reason=record.reason,
            decided_by=record.decided_by,
            decided_at=record.decided_at,
            run_id=run_id,
            trial_id=trial_id,
            undoes=record.undoes_id,
            rolled_back_by=record.rollback.pk if hasattr(record, "rollback") else None,
            ended_trial_id=record.ended_trial_id,
            verdict=evidence.run.verdict if evidence.run else None,
            trial=evidence.trial,
            other_evidence=evidence.others or (),
            shortfalls=evidence.shortfalls,
            warnings=evidence.warnings,
            url=request.build_absolute_uri(record.get_absolute_url()),
        )
