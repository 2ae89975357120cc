"""Served decisions and users' states, as the API filters and shows them."""

from datetime import date, datetime
from typing import Any, Literal, Self

from django.db.models import QuerySet
from django.http import HttpRequest
from pydantic import BaseModel, Field

from oo_admin.api.conventions import LongPaging, QueryParameters
from oo_admin.pages.lists import SearchFilterSet
from policies.serving import one_user
from policies.serving.filters import DecisionFilters, UserFilters
from policies.serving.models import Decision, Delivery, Note, UserState
from policies.serving.selectors import weights_of


class _ServedQuery(QueryParameters):
    q: str | None = Field(
        default=None, description="Words in the user's id, or in a decision's tip's. It may read every row."
    )
    user_id: str | None = Field(default=None, description="The whole id.")
    policy: str | None = None
    simulated: bool = Field(default=False, description="Simulated traffic, in place of real traffic.")

    def _matching(self, filters: type[SearchFilterSet], rows: QuerySet[Any]) -> QuerySet[Any]:
        rows = filters.applied(self.model_dump(exclude_none=True), rows)
        # A form takes an empty id for none, and would answer with everyone's.
        return rows.none() if self.user_id == "" else rows


class UserStateQuery(LongPaging, _ServedQuery):
    def matching(self, states: QuerySet[UserState]) -> QuerySet[UserState]:
        return self._matching(UserFilters, states)


class DecisionQuery(_ServedQuery):
    reward: Literal["joined", "waiting", "alone", "undelivered"] | None = Field(
        default=None, description="Rewarded; not yet; a reward with no decision; not delivered to its policy."
    )
    fallbacks: bool = Field(default=False, description="Only those that a fallback made.")
    note: Note | None = Field(default=None, description="What was unusual about the request's features.")
    day: date | None = Field(default=None, description="In UTC.")

    def matching(self, decisions: QuerySet[Decision]) -> QuerySet[Decision]:
        return self._matching(DecisionFilters, decisions)


class DecisionPageQuery(LongPaging, DecisionQuery):
    pass


class ServedCandidate(BaseModel):
    id: str
    priority: int | None = None
    is_overdue: bool | None = None
    task_age_days: float | None = None
    features: dict[str, Any] = Field(default={}, description="The team's own.")


class ServedMemory(BaseModel):
    fatigue: float
    times_shown: dict[str, int] = Field(description="By id, without the candidates that were never shown.")


class ServedDecision(BaseModel):
    id: int = Field(description="The `decision_id` that its score gave.")
    created_at: datetime
    user_id: str
    policy: str
    fallback_for: str | None
    failure: str | None = Field(description="Why a fallback answered.")
    simulated: bool
    scored: bool = Field(description="False for a reward that came with no decision.")
    via_active: bool
    trial_id: int | None
    in_challenger_arm: bool
    hour: int | None
    weekday: int | None
    context: dict[str, Any]
    candidates: list[ServedCandidate]
    memory: ServedMemory | None = Field(description="From the user's log. Null if no policy needed it.")
    notes: dict[str, list[str]] = Field(description="For each `note` that applies, its features.")
    tip_id: str
    score: float | None
    propensity: float | None
    latency_ms: float | None
    reward: float | None
    action: str | None
    dwell_ms: int | None
    rewarded_at: datetime | None
    delivery: Delivery | None = Field(description="Null where no reward has to be sent on.")
    delivery_failure: str | None
    url: str = Field(description="Its page.")

    @classmethod
    def of(cls, decision: Decision, request: HttpRequest) -> Self:
        stored = {name: getattr(decision, name) for name in cls.model_fields.keys() - {"url"}}
        shown = {
            "policy": decision.policy.name,
            "fallback_for": decision.fallback_for and decision.fallback_for.name,
            "notes": decision.notes or {},
            "url": request.build_absolute_uri(decision.get_absolute_url()),
            **{name: stored[name] or None for name in ("failure", "action", "delivery", "delivery_failure")},
        }
        return cls(**stored | shown)


class ListedUserState(BaseModel):
    id: int
    user_id: str
    policy: str
    simulated: bool
    pulls: int = Field(description="The rewards that the policy has learned from.")
    skipped: int = Field(description="Those that it passed over, since they lack a feature that it reads.")
    cumulative_reward: float
    mean_reward: float | None
    updated_at: datetime
    url: str = Field(description="Its page.")

    @classmethod
    def of(cls, state: UserState, request: HttpRequest, **more: object) -> Self:
        stored = {name: getattr(state, name) for name in ListedUserState.model_fields.keys() - {"url"}}
        url = request.build_absolute_uri(state.get_absolute_url())
        return cls(**stored | {"policy": state.policy.name, "url": url} | more)


class ResembledKind(BaseModel):
    label: str
    taste: str
    probability: float


class WholeUserState(ListedUserState):
    weights: dict[str, float] = Field(description="By term. Empty for a policy that keeps none.")
    kinds: list[ResembledKind] = Field(description="For a trained policy, the likeliest first.")

    @classmethod
    def of(cls, state: UserState, request: HttpRequest, **more: object) -> Self:
        resembled = one_user.kinds_resembled(state.policy.spec, bytes(state.arrays))
        kinds = [ResembledKind(label=label, taste=taste, probability=p) for label, taste, p in resembled]
        return super().of(state, request, weights=dict(weights_of(state)), kinds=kinds, **more)


class ResetUserState(WholeUserState):
    also_reset: list[str] = Field(description="Other policies that held the same history, and forgot it too.")
