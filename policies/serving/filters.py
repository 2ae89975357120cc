"""The filters on served users and on decisions. Each leaves its rows newest first, as an index has them."""

from datetime import UTC, date, datetime, time
from typing import Any

import django_filters
from django import forms
from django.db import connection
from django.db.models import F, Q, QuerySet

from oo_admin.pages.lists import SearchFilterSet, TickFilter
from policies.models import PolicyVersion
from policies.selectors import all_names
from policies.serving.models import UNDELIVERED, Decision, HasNote, Note, simulated_is

REWARD_STATES = {
    "joined": ("Rewarded", Q(scored=True, reward__isnull=False)),
    "waiting": ("No reward yet", Q(reward__isnull=True)),
    "alone": ("Reward with no decision", Q(scored=False)),
    "undelivered": ("Not delivered to its policy", UNDELIVERED),
}


class _ServedFilters(SearchFilterSet):
    user_id = django_filters.CharFilter(label="Whole user id", strip=False)
    policy = django_filters.ChoiceFilter(
        label="Policy", method="by_policy", choices=lambda: [(name, name) for name in all_names()]
    )
    simulated = TickFilter(label="Simulated only", method="real_or_simulated")

    def by_policy(self, rows: QuerySet[Any], name: str, policy: str) -> QuerySet[Any]:
        return rows.filter(policy=_key_of(policy))

    def real_or_simulated(self, rows: QuerySet[Any], name: str, ticked: bool) -> QuerySet[Any]:
        return rows.filter(simulated=ticked)


class UserFilters(_ServedFilters):
    search_fields = ("user_id",)

    def filter_queryset(self, queryset: QuerySet[Any]) -> QuerySet[Any]:
        rows: QuerySet[Any] = super().filter_queryset(queryset)
        return rows.order_by("-updated_at", "-pk")

    def real_or_simulated(self, rows: QuerySet[Any], name: str, ticked: bool) -> QuerySet[Any]:
        if self.form.cleaned_data["user_id"]:
            return super().real_or_simulated(rows, name, ticked)
        return rows.filter(simulated_is(ticked))


class DecisionFilters(_ServedFilters):
    search_fields = ("user_id", "tip_id")

    reward = django_filters.ChoiceFilter(
        label="Reward", method="by_reward", choices=[(key, each[0]) for key, each in REWARD_STATES.items()]
    )
    fallbacks = TickFilter(label="Fallbacks only", method="only_fallbacks")
    note = django_filters.ChoiceFilter(label="Features", method="by_note", choices=Note.choices)
    day = django_filters.DateFilter(
        label="Day (UTC)", method="by_day", widget=forms.DateInput({"type": "date"})
    )

    def filter_queryset(self, queryset: QuerySet[Decision]) -> QuerySet[Decision]:
        rows: QuerySet[Decision] = super().filter_queryset(queryset)
        asked = self.form.cleaned_data
        by_time = self._has_own_index or asked["policy"] or asked["day"]
        return (
            rows.order_by("-created_at", "-pk") if by_time and not asked["user_id"] else rows.order_by("-pk")
        )

    @property
    def _has_own_index(self) -> bool:
        """Whether a small index, or a small part of one, holds all that can match."""
        asked = self.form.cleaned_data
        rare = any(asked[name] for name in ("user_id", "simulated", "fallbacks", "note"))
        return rare or asked["reward"] in ("alone", "undelivered")

    def by_policy(self, rows: QuerySet[Decision], name: str, policy: str) -> QuerySet[Decision]:
        if self._has_own_index and connection.vendor == "sqlite":
            # SQLite would take the policy's index for the smaller one. The sum hides it.
            return rows.alias(policy_key=F("policy_id") + 0).filter(policy_key=_key_of(policy))
        return super().by_policy(rows, name, policy)

    def by_day(self, rows: QuerySet[Decision], name: str, day: date) -> QuerySet[Decision]:
        if not (self._has_own_index or self.form.cleaned_data["policy"]):
            # The one index that has every decision's time begins with its policy.
            rows = rows.filter(policy__in=list(PolicyVersion.objects.values_list("pk", flat=True)))
        return rows.filter(created_at__range=[datetime.combine(day, at, UTC) for at in (time.min, time.max)])

    def by_note(self, rows: QuerySet[Decision], name: str, note: str) -> QuerySet[Decision]:
        return rows.filter(HasNote(note))

    def only_fallbacks(self, rows: QuerySet[Decision], name: str, ticked: bool) -> QuerySet[Decision]:
        return rows.filter(fallback_for__isnull=False) if ticked else rows

    def by_reward(self, rows: QuerySet[Decision], name: str, state: str) -> QuerySet[Decision]:
        asked = self.form.cleaned_data
        if state == "waiting" and not (self._has_own_index or asked["policy"] or asked["day"]):
            # True of them all, and the key of their index.
            rows = rows.filter(scored__in=[True])
        return rows.filter(REWARD_STATES[state][1])


def _key_of(policy: str) -> int:
    """With a join in its place, the database could not tell a rare policy from a common one."""
    return PolicyVersion.objects.values_list("pk", flat=True).get(name=policy)
