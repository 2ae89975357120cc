"""The lists of served users and of decisions."""

import django_tables2
from django.utils.html import format_html

from oo_admin.pages.lists import NUMBER, NumberColumn, TimeColumn
from oo_admin.pages.templatetags.console import number, signed
from policies.serving.models import Decision, Delivery

ID_CELL = {"td": {"class": "text-break"}}
ONE_LINE = {"td": {"class": "text-nowrap"}}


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
