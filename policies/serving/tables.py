"""The lists of served users and of decisions."""

from typing import Any

import django_filters
import django_tables2
from django import forms
from django.db.models import Q, QuerySet
from django.utils.html import format_html

from oo_admin.pages.lists import NUMBER, NumberColumn, SearchFilterSet, TickFilter, TimeColumn
from oo_admin.pages.templatetags.console import number, signed
from policies.models import PolicyVersion
from policies.serving.models import Decision, Delivery, Note
from policies.serving.selectors import UNDELIVERED

ID_CELL = {"td": {"class": "text-break"}}
ONE_LINE = {"td": {"class": "text-nowrap"}}
REWARD_STATES = {
    "joined": ("Rewarded", Q(scored=True, reward__isnull=False)),
    "waiting": ("No reward yet", Q(reward__isnull=True)),
    "alone": ("Reward with no decision", Q(scored=False)),
    "undelivered": ("Not delivered to its policy", UNDELIVERED),
}


class UserTable(django_tables2.Table):  # type: ignore[misc]
    user_id = django_tables2.Column("User", linkify=True, attrs=ID_CELL)
    policy = django_tables2.Column("Policy", linkify=True, order_by="policy__name", attrs=ONE_LINE)
    pulls = NumberColumn("Rewards")
    mean_reward = django_tables2.Column("Mean reward", orderable=False, attrs=NUMBER)
    updated_at = TimeColumn("Last change", attrs=ONE_LINE)

    def render_mean_reward(self, value: float) -> str:
        return signed(value)


class DecisionTable(django_tables2.Table):  # type: ignore[misc]
    created_at = TimeColumn("When", linkify=True, attrs=ONE_LINE)
    policy = django_tables2.Column("Policy", order_by="policy__name", attrs=ONE_LINE)
    user_id = django_tables2.Column("User", attrs=ID_CELL)
    tip_id = django_tables2.Column("Tip", attrs=ID_CELL)
    candidates = django_tables2.Column("Candidates", orderable=False, attrs=NUMBER)
    propensity = NumberColumn("Propensity")
    reward = django_tables2.Column("Reward", attrs=NUMBER)
    action = django_tables2.Column("Action")
    fallback_for = django_tables2.Column("Fallback for", orderable=False, attrs=ONE_LINE)

    def render_candidates(self, record: Decision) -> str:
        return number(len(record.candidates)) if record.scored else "No decision"

    def value_candidates(self, record: Decision) -> int | None:
        return len(record.candidates) if record.scored else None

    def render_reward(self, value: float, record: Decision) -> str:
        if record.delivery in ("", Delivery.DELIVERED):
            return signed(value, 2)
        pill = '<span class="pill tone-unsure">{}</span> {}'
        return format_html(pill, record.get_delivery_display(), signed(value, 2))


def _policy_choices() -> list[tuple[str, str]]:
    return list(PolicyVersion.objects.order_by("name").values_list("name", "name"))


class UserFilters(SearchFilterSet):
    search_fields: tuple[str, ...] = ("user_id",)

    policy = django_filters.ChoiceFilter("policy__name", label="Policy", choices=_policy_choices)
    simulated = TickFilter(label="Simulated only", method="real_or_simulated")

    def real_or_simulated(self, rows: QuerySet[Any], name: str, ticked: bool) -> QuerySet[Any]:
        return rows.filter(simulated=ticked)


class DecisionFilters(UserFilters):
    search_fields = ("user_id", "tip_id")

    reward = django_filters.ChoiceFilter(
        label="Reward", method="by_reward", choices=[(key, each[0]) for key, each in REWARD_STATES.items()]
    )
    fallbacks = TickFilter(label="Fallbacks only", method="only_fallbacks")
    note = django_filters.ChoiceFilter("notes", "has_key", label="Features", choices=Note.choices)
    day = django_filters.DateFilter(
        "created_at", "date", label="Day (UTC)", widget=forms.DateInput({"type": "date"})
    )

    def only_fallbacks(self, rows: QuerySet[Decision], name: str, ticked: bool) -> QuerySet[Decision]:
        return rows.filter(fallback_for__isnull=False) if ticked else rows

    def by_reward(self, rows: QuerySet[Decision], name: str, state: str) -> QuerySet[Decision]:
        return rows.filter(REWARD_STATES[state][1])
