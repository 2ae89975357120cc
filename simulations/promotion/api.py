"""The API's routes for promotions. Whoever mounts them attaches authentication."""

from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from ninja import Body, Query, Router

from oo_admin.api.conventions import Page, Refused, answer, errors, found
from oo_admin.api.keys import IdempotencyKey, keyed, made_once
from oo_admin.api.media import gives_file
from oo_admin.api.refusals import renaming
from oo_admin.api.search import SearchQuery
from oo_admin.errors import InvalidInput
from oo_admin.jobs.idempotency import started_with
from oo_admin.pages.access import requires
from oo_admin.pages.requests import user_of
from policies import api as policies_api
from policies.api import Policy
from policies.models import PolicyVersion
from policies.selectors import active_version
from policies.services import ActiveChanged
from policies.serving.models import Trial
from simulations.promotion import services
from simulations.promotion.api_schemas import NamedCandidate, NewPromotion, PromotionState, Rollback
from simulations.promotion.markdown import MARKDOWN, record_download
from simulations.promotion.models import Promotion
from simulations.promotion.proposals import Basis, candidate_for
from simulations.promotion.selectors import history, in_force
from simulations.promotion.switch_run import start_switch_run
from simulations.promotion.tables import PromotionFilters
from simulations.runs import api as runs_api
from simulations.runs.api_schemas import RunState
from simulations.runs.models import Run

router = Router(tags=["Promotions"])

_CHANGE = {201: PromotionState} | errors(400, 403, 409, 413)


@router.post("/promotions", url_name="promotions", response=_CHANGE)
@requires("promotion.add_promotion")
def create_promotion(
    request: HttpRequest, body: Body[NewPromotion], key: IdempotencyKey = None
) -> HttpResponse:
    """Make a policy active, and end any running trial. A repeated `Idempotency-Key` gets the first record."""
    user = user_of(request)
    with keyed(request, key, body) as once, _conflicts():
        record = started_with(Promotion, user, once) or services.promote(
            _basis(body),
            body.policy,
            user,
            replacing=body.replacing,
            reason=body.reason,
            fallback=body.fallback or "",
            register_as=body.register_as,
            key=once,
        )
    return _created(request, record)


@router.post("/promotions/rollback", url_name="rollback", response=_CHANGE)
@requires("promotion.add_promotion")
def roll_back(request: HttpRequest, body: Body[Rollback], key: IdempotencyKey = None) -> HttpResponse:
    """Undo the promotion in force. Each call goes back one more, unless it repeats an `Idempotency-Key`."""
    user, active = user_of(request), active_version()
    with keyed(request, key, body) as once, _conflicts():
        promotion = in_force(active)
        if (record := started_with(Promotion, user, once)) is None:
            if promotion is None:
                raise Refused(409, f"There is no promotion to roll back. {active} stays active.")
            if body.replacing not in (None, active.name):
                raise ActiveChanged(active)
            record = services.roll_back(promotion, user, fallback=body.fallback or "", key=once)
    return _created(request, record)


@router.get("/promotions", url_name="promotions", response={200: Page[PromotionState]} | errors())
def list_promotions(request: HttpRequest, query: Query[SearchQuery]) -> HttpResponse:
    """Promotions and rollbacks, newest first."""
    return query.page(request, query.searched(history(), PromotionFilters), PromotionState.of)


@router.get("/promotions/{int:id}", url_name="promotion", response={200: PromotionState} | errors(404))
def get_promotion(request: HttpRequest, id: int) -> HttpResponse:
    """One record, with the evidence as it stood."""
    return answer(PromotionState.of(found(history(), "promotion", id), request))


@router.get("/promotions/{int:id}/decision.md", url_name="decision_record", **gives_file([MARKDOWN], 404))
def get_decision_record(request: HttpRequest, id: int) -> HttpResponse:
    """The same record as Markdown."""
    return record_download(found(history(), "promotion", id))


@router.post(
    "/promotions/switch-runs", url_name="switch_run", response={201: RunState} | errors(400, 403, 409, 413)
)
@requires("runs.add_run")
def create_switch_run(
    request: HttpRequest, body: Body[NamedCandidate], key: IdempotencyKey = None
) -> HttpResponse:
    """Queue the run that asks what promoting the policy does to users whom the active one already knows."""
    with keyed(request, key, body) as once:
        run = start_switch_run(_run(body.run_id), body.policy, user_of(request), once)
    return runs_api.created(request, run)


@router.post(
    "/promotions/candidates",
    url_name="register_candidate",
    response={201: Policy} | errors(400, 403, 409, 413),
)
@requires("policies.add_policyversion")
def register_candidate(
    request: HttpRequest, body: Body[NamedCandidate], key: IdempotencyKey = None
) -> HttpResponse:
    """Register one of a run's policies for a trial. If a policy has its settings already, you get that."""

    def make() -> PolicyVersion:
        candidate = candidate_for(_run(body.run_id), body.policy, active_version())
        with renaming("register_as", "policy"):
            return services.registered(candidate, user_of(request))

    return policies_api.created(request, made_once(request, key, body, PolicyVersion, make))


def _run(id: UUID | None) -> Run | None:
    run = Run.objects.filter(pk=id).first() if id else None
    if id and run is None:
        raise InvalidInput({"run_id": f"There is no run {id}."})
    return run


def _basis(body: NewPromotion) -> Basis:
    if body.run_id and body.trial_id:
        raise InvalidInput(
            {"trial_id": "Give a run or a trial, not both. The other is found and recorded too."}
        )
    if body.run_id:
        return _run(body.run_id)
    if body.trial_id:
        if trial := Trial.objects.filter(pk=body.trial_id).first():
            return trial
        raise InvalidInput({"trial_id": f"There is no trial {body.trial_id}."})
    return None


@contextmanager
def _conflicts() -> Iterator[None]:
    try:
        yield
    except ActiveChanged as changed:
        raise Refused(409, changed.reasons) from None


def _created(request: HttpRequest, record: Promotion) -> HttpResponse:
    location = {"Location": reverse("api:promotion", args=[record.pk])}
    return answer(PromotionState.of(record, request), 201, location)
