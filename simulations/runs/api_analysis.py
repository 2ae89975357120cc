"""The API's routes that look into finished runs: their files, what-if, comparison and agreement."""

from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse, HttpResponseBase, QueryDict
from ninja import Body, Query, Router
from pydantic import BaseModel, ConfigDict, Field

from oo_admin.api.bodies import StrictBody
from oo_admin.api.conventions import QueryParameters, Refused, answer, errors, found
from oo_admin.api.jobs import require_done
from oo_admin.api.media import gives_file
from oo_admin.errors import InvalidInput
from oo_admin.pages.spreadsheets import CSV
from simulations.records.config import RunConfig
from simulations.records.result import Result, Verdict
from simulations.records.totals import Tally
from simulations.runs.api_schemas import EventFilters, RunState
from simulations.runs.comparison.differences import DifferenceGroup, cautions, differences
from simulations.runs.comparison.selection import MAX_RUNS, select
from simulations.runs.explorer.event_files import PARQUET, events_download
from simulations.runs.explorer.search import EventFilter
from simulations.runs.explorer.table_files import TABLES, table_download
from simulations.runs.judges.agreement import ACTIONS, Confusion, confusions
from simulations.runs.model_judging.storage import agreement_of
from simulations.runs.models import Run
from simulations.runs.report import report_download
from simulations.runs.selectors import EventsGone, require_events, result_of, tally_of
from simulations.runs.what_if import changed_verdict
from simulations.runs.what_if_form import WhatIfForm
from simulations.stats.flips import Flip, find_flips
from simulations.stats.what_if import Assumptions, TooFewUsers

router = Router(tags=["Runs"])

ONE = "/runs/{uuid:id}"


class WhatIf(StrictBody):
    """What is left out keeps the run's own value."""

    model_config = ConfigDict(json_schema_extra={"example": {"rewards": {"dismiss": -2}}})

    rewards: dict[str, float] = Field(default={}, description="By reaction, as the answer names them.")
    shares: dict[str, float] = Field(default={}, description="By persona, in percent. Proportions count.")


class WhatIfAnswer(BaseModel):
    rewards: dict[str, float]
    shares: dict[str, float]
    verdict: Verdict
    flips: list[Flip] = Field(description="The least changes to the run's own values that turn its outcome.")


class ComparisonQuery(QueryParameters):
    others: str = Field(default="", description=f"The ids of up to {MAX_RUNS - 1} runs, with commas between.")


class RunComparison(BaseModel):
    runs: list[RunState]
    differences: list[DifferenceGroup] = Field(
        description="In their configs. A row has a value for each run."
    )
    cautions: list[str] = Field(description="Why their figures should not be compared at face value.")


class JudgeAgreement(BaseModel):
    actions: list[str] = Field(description="The model's, in the order of each row's counts.")
    groups: list[Confusion] = Field(description="Everyone, then each persona.")


@router.get(f"{ONE}/report.html", url_name="report", **gives_file(["text/html"], 404, 409))
def get_report(request: HttpRequest, id: UUID) -> HttpResponse:
    """One HTML file that needs neither the console nor a network."""
    run = _finished(id)
    return report_download(run, _result(run))


@router.get(f"{ONE}/events.csv", url_name="events_csv", **gives_file([CSV], 404, 409, 410))
def get_events_csv(request: HttpRequest, id: UUID, query: Query[EventFilters]) -> HttpResponseBase:
    """Every event that matches, streamed. The filters are those of `events`."""
    return _event_file(request, id, query, "csv")


@router.get(f"{ONE}/events.parquet", url_name="events_parquet", **gives_file([PARQUET], 404, 409, 410))
def get_events_parquet(request: HttpRequest, id: UUID, query: Query[EventFilters]) -> HttpResponseBase:
    """Every event that matches, streamed. The filters are those of `events`."""
    return _event_file(request, id, query, "parquet")


@router.get(
    f"{ONE}/tables/{{slug:name}}.csv",
    url_name="run_table",
    description=f"One of {', '.join(f'`{name}`' for name in TABLES)}.",
    **gives_file([CSV], 404, 409),
)
def get_run_table(request: HttpRequest, id: UUID, name: str) -> HttpResponseBase:
    if name not in TABLES:
        raise Refused(404, f"A run has no such table. Choose from {', '.join(TABLES)}.", "name")
    return table_download(_finished(id), name)


@router.post(f"{ONE}/what-if", url_name="what_if", response={200: WhatIfAnswer} | errors(400, 404, 409, 413))
def what_if(request: HttpRequest, id: UUID, body: Body[WhatIf]) -> HttpResponse:
    """The verdict under another reward table or mix of personas. It stores nothing, so any role may ask."""
    run = _finished(id)
    config, stored, tally = run.config, _result(run).verdict, tally_of(run)
    assumptions = _assumptions(body, config, tally)
    try:
        verdict = changed_verdict(config, tally, assumptions) or stored
    except TooFewUsers as error:
        raise InvalidInput({"shares": f"The run has too few users to tell of: {error}."}) from None
    return answer(
        WhatIfAnswer(
            rewards=dict(zip(config.scenario.rewards.labels, assumptions.rewards, strict=True)),
            shares=dict(zip(config.persona_names, assumptions.shares, strict=True)),
            verdict=verdict,
            flips=find_flips(config, tally, stored),
        )
    )


@router.get(f"{ONE}/comparison", url_name="run_comparison", response={200: RunComparison} | errors(404))
def compare_runs(request: HttpRequest, id: UUID, query: Query[ComparisonQuery]) -> HttpResponse:
    """This run and the others in the order given, and what differs between them."""
    entries, problems = select([str(found(Run.objects.all(), "run", id).pk), *query.others.split(",")])
    if problems:
        raise InvalidInput({"others": " ".join(problems)})
    configs = [entry.run.config for entry in entries]
    runs = [RunState.of(entry.run, request) for entry in entries]
    return answer(RunComparison(runs=runs, differences=differences(configs), cautions=cautions(configs)))


@router.get(f"{ONE}/agreement", url_name="agreement", response={200: JudgeAgreement} | errors(404, 409))
def get_agreement(request: HttpRequest, id: UUID) -> HttpResponse:
    """How a model that judged the run agreed with the rule judge. Any other run gives a 409."""
    run = _finished(id)
    if not run.config.judge.model:
        raise Refused(409, "Only a model-judged run has an agreement report.")
    groups = confusions(agreement_of(run), run.config.persona_names)
    return answer(JudgeAgreement(actions=[action.label for action in ACTIONS], groups=groups))


def _finished(id: UUID) -> Run:
    run = found(Run.objects.select_related("job__created_by"), "run", id)
    require_done(run.job, "run")
    return run


def _result(run: Run) -> Result:
    if result := result_of(run):
        return result
    raise Refused(404, f"Run {run.pk} has just been deleted.", "id")


def _event_file(request: HttpRequest, id: UUID, query: EventFilters, extension: str) -> HttpResponseBase:
    run = _finished(id)
    wanted = EventFilter.parse(run.config, request.GET.dict() | query.model_dump())
    # Once streaming has begun, a failure could only cut the file short.
    try:
        require_events(run)
    except EventsGone as gone:
        raise Refused(410, str(gone)) from None
    return events_download(run, wanted, extension)


def _assumptions(body: WhatIf, config: RunConfig, tally: Tally) -> Assumptions:
    """The page's form checks them. It numbers the fields that the body names."""
    query, places = QueryDict(mutable=True), {}
    for kind, names in (("reward", config.scenario.rewards.labels), ("share", config.persona_names)):
        given: dict[str, Any] = getattr(body, f"{kind}s")
        for name, value in given.items():
            if name not in names:
                raise InvalidInput({f"{kind}s.{name}": f"Must be one of {', '.join(names)}."})
            field = f"{kind}_{names.index(name)}"
            query[field], places[field] = repr(value), f"{kind}s.{name}"
    form = WhatIfForm(query, config, tally)
    if not form.is_valid():
        problems = form.errors.items()
        raise InvalidInput({places.get(field, "shares"): str(texts[0]) for field, texts in problems})
    return form.assumptions
