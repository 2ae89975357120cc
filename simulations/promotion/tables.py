"""The history of promotions."""

import django_tables2
from django.utils.text import Truncator

from oo_admin.pages.lists import NAME, SearchFilterSet, TimeColumn
from simulations.promotion.models import Promotion


class PromotionTable(django_tables2.Table):  # type: ignore[misc]
    change = django_tables2.Column("Change", accessor="pk", linkify=True, attrs=NAME)
    basis = django_tables2.TemplateColumn(template_name="promotion/basis.html", orderable=False)
    reason = django_tables2.Column("Reason", orderable=False, attrs={"td": {"class": "run-name text-break"}})
    decided_by = django_tables2.Column("By")
    decided_at = TimeColumn("When")

    def render_change(self, record: Promotion) -> str:
        return str(record)

    def value_change(self, record: Promotion) -> str:
        return str(record)

    def value_basis(self, record: Promotion) -> str:
        if record.evidence is None:
            return "rollback"
        if record.evidence.shortfalls:
            return "reason"
        return "trial" if record.evidence.trial else "verdict"

    def render_reason(self, value: str) -> str:
        return Truncator(value).chars(100)


class PromotionFilters(SearchFilterSet):
    search_fields = ("policy__name", "previous__name", "decided_by", "reason")
