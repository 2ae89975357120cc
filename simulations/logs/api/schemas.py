"""Logs, evaluations and fits, as the API takes and shows them."""

from typing import Literal, Self
from uuid import UUID

from django.http import HttpRequest
from pydantic import Field

from oo_admin.api.jobs import JobQuery, JobState, job_fields
from oo_admin.api.refusals import in_fields
from oo_admin.api.tables import TableOptions
from oo_admin.typed_text import Title
from simulations.logs.importer.mapping import ColumnMapping
from simulations.logs.models import LogEvaluation, Refusable, ScenarioFit, StoredLog
from simulations.logs.records import Contents, FromFile, FromServing

_FIELDS = {"--dwell-unit ": "`mapping.dwell_unit`: "}


class NewLog(TableOptions):
    name: Title = Field(default="", description="By default, the file's name.")
    mapping: ColumnMapping | None = Field(
        default=None, description="By default it is guessed. An export of served decisions needs none."
    )


class LogCorrection(TableOptions):
    name: Title = Field(default="", description="By default, the name stays.")
    mapping: ColumnMapping


class LogQuery(JobQuery):
    q: str | None = Field(default=None, description="Words in the name, or in the importer's username.")
    source: Literal["file", "serving"] | None = None


class LogWorkQuery(JobQuery):
    log: UUID | None = None


class _RefusableState(JobState):
    refused: bool = Field(description="It failed for what it was given, so a plain retry would not help.")

    @classmethod
    def _of(cls, work: Refusable, request: HttpRequest, page: str, **fields: object) -> Self:
        fields["error"] = in_fields(work.job.error, _FIELDS) or None
        return cls(**job_fields(work.job, request, page) | fields, refused=work.is_refused)


class LogState(_RefusableState):
    name: str
    source: Literal["file", "serving"]
    origin: FromFile | FromServing = Field(description="For a file, it has the mapping that is used.")
    contents: Contents | None = Field(description="What it holds and what was left out, once it is done.")

    @classmethod
    def of(cls, log: StoredLog, request: HttpRequest) -> Self:
        own = {"name": log.name, "source": log.source, "origin": log.origin, "contents": log.contents}
        return cls._of(log, request, log.get_absolute_url(), **own)


class LogEvaluationState(_RefusableState):
    name: str
    log: UUID
    outcome: Literal["better", "worse", "inconclusive", "unanswerable"] | None
    sentence: str | None

    @classmethod
    def of(cls, evaluation: LogEvaluation, request: HttpRequest) -> Self:
        result = evaluation.result
        own = {"outcome": result and result.outcome, "sentence": result and result.sentence}
        page = evaluation.get_absolute_url()
        return cls._of(evaluation, request, page, name=evaluation.name, log=evaluation.log_id, **own)


class FitState(_RefusableState):
    name: str = Field(description="That was asked for the scenario.")
    log: UUID | None = Field(description="Null once the log has been deleted.")
    scenario: str | None = Field(description="The name of what it added, for as long as that exists.")

    @classmethod
    def of(cls, fit: ScenarioFit, request: HttpRequest) -> Self:
        own = {"name": fit.scenario_name, "log": fit.log_id, "scenario": fit.scenario and fit.scenario.name}
        return cls._of(fit, request, fit.get_absolute_url(), **own)
