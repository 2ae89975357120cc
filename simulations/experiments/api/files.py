"""A real experiment's tables: assignments go out, and results come in."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any, Literal
from uuid import UUID

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from ninja import Query, Router
from pydantic import BaseModel, Field

from oo_admin.api.conventions import QueryParameters, Refused, answer, errors
from oo_admin.api.keys import IdempotencyKey
from oo_admin.api.refusals import conflicts, in_fields
from oo_admin.api.tables import SentTable, TableOptions, sent_table, takes_table
from oo_admin.errors import InvalidInput
from oo_admin.pages.access import requires
from oo_admin.pages.requests import user_of
from oo_admin.pages.spreadsheets import csv_response
from oo_admin.text import storable
from simulations.experiments import services
from simulations.experiments.api.lookup import ROUND, experiment_of, start_round
from simulations.experiments.api.schemas import ExperimentJob
from simulations.experiments.models import Experiment, Source
from simulations.experiments.sources.mapping import AS_ASSIGNED, ResultsMapping

# Reading tables takes pyarrow, so those modules are imported by the routes that read one.
if TYPE_CHECKING:
    from oo_admin.tables.table import Table
    from simulations.experiments.sources.results import Results

router = Router(tags=["Experiments"])

_REFUSALS = errors(400, 404, 409, 413, 503)
_FIELDS = {
    **{f"--{name}": f"`mapping.{name}`" for name in ("visitor", "treatment", "outcome")},
    "--split ": "`mapping.split`: ",
    "--repeats ": "`mapping.repeats`: ",
    "--empty-as-zero": "`mapping.empty_as_zero`: true",
    "--higher-is-better or --lower-is-better": "`mapping.better`: higher or lower",
}
_AS_CSV = {"responses": {200: {"content": {"text/csv": {"schema": {"type": "string"}}}}}}


class AssignmentsQuery(QueryParameters):
    format: Literal["json", "csv"] = "json"


class Assignments(BaseModel):
    rows: list[dict[str, str | float | None]] = Field(
        description="In the order sent. With an `outcome` added to each, they are the round's results."
    )


class RoundResults(TableOptions):
    mapping: ResultsMapping = Field(
        default=AS_ASSIGNED, description="By default, the columns of the assignments, and `outcome`."
    )


class ServedTreatment(BaseModel):
    treatment: str
    n_visitors: int
    expected: int
    mean: float | None


class ReadCovariate(BaseModel):
    name: str
    is_numeric: bool
    empty_share: float
    why_unused: str


class ResultsPreview(BaseModel):
    n_visitors: int
    served: list[ServedTreatment]
    covariates: list[ReadCovariate]
    doubts: list[str] = Field(description="With any, the round's answer will be that it cannot say.")
    warnings: list[str]


@router.post(
    f"{ROUND}/assignments",
    url_name="experiment_assignments",
    response={200: Assignments} | _REFUSALS,
    openapi_extra=takes_table(TableOptions) | _AS_CSV,
)
def assign_experiment_visitors(
    request: HttpRequest, id: UUID, number: int, query: Query[AssignmentsQuery]
) -> HttpResponseBase:
    """Gives each `visitor_id` a treatment under the next round's plan. It stores nothing."""
    from simulations.experiments.sources.assignments import assign_visitors

    experiment, sent = _ready(id, number), sent_table(request, TableOptions)
    with sent.at_fault():
        header, rows = assign_visitors(_table(sent), experiment.state().plan, experiment.data_so_far())
    if query.format == "csv":
        return csv_response(f"assignments {number} {experiment}", header, rows)
    return answer(Assignments(rows=[dict(zip(header, row, strict=True)) for row in rows]))


@router.post(
    f"{ROUND}/results/preview",
    url_name="preview_experiment_results",
    response={200: ResultsPreview} | _REFUSALS | errors(403),
    openapi_extra=takes_table(RoundResults),
)
@requires("experiments.change_experiment")
def preview_experiment_results(request: HttpRequest, id: UUID, number: int) -> HttpResponse:
    """How these results would be read, and what is odd about them. It stores nothing."""
    from simulations.experiments.overview import Overview

    experiment = _ready(id, number)
    table, read = _read(experiment, sent_table(request, RoundResults))
    overview = Overview.of(table, read, experiment.data_so_far(), experiment.settings)
    warnings = [in_fields(each, _FIELDS) for each in overview.warnings]
    return answer(ResultsPreview(**asdict(overview) | {"warnings": warnings}))


@router.post(
    f"{ROUND}/results",
    url_name="experiment_results",
    response={201: ExperimentJob} | _REFUSALS | errors(403),
    openapi_extra=takes_table(RoundResults),
)
@requires("experiments.change_experiment")
def send_experiment_results(
    request: HttpRequest, id: UUID, number: int, key: IdempotencyKey = None
) -> HttpResponse:
    """Queue the fit that makes these results the next round. A stored round cannot be taken back."""
    sent = sent_table(request, RoundResults)

    def start() -> None:
        _, read = _read(_ready(id, number), sent)
        name = storable(sent.file.name or "upload")
        with conflicts():
            services.fit_results(id, number - 1, read.data, user_of(request), name, read.file_warnings)

    return start_round(request, id, number, key, (sent.options, key and sent.digest()), start)


def _ready(id: UUID, number: int) -> Experiment:
    experiment = experiment_of(id)
    if experiment.source != Source.REAL:
        raise Refused(409, "This experiment’s visitors are simulated, and that never changes.")
    if obstacle := services.obstacle_to_round(experiment, number - 1):
        raise Refused(409, obstacle)
    return experiment


def _table(sent: SentTable[Any]) -> "Table":
    from oo_admin.tables.reader import read_table

    return read_table(sent.content, sent.options.read_options())


def _read(experiment: Experiment, sent: SentTable[RoundResults]) -> tuple["Table", "Results"]:
    try:
        table = _table(sent)
        return table, services.checked_results(
            experiment, experiment.data_so_far(), table, sent.options.mapping
        )
    except InvalidInput as refusal:
        by_field: dict[str, list[str]] = {}
        for name, text in refusal.problems.items():
            field = f"mapping.{name}" if name in ResultsMapping.model_fields else sent.field
            by_field.setdefault(field, []).append(in_fields(text, _FIELDS))
        raise InvalidInput({field: " ".join(texts) for field, texts in by_field.items()}) from None
