"""The list of policies: its columns and filters."""

import django_tables2
from django.db.models import QuerySet
from django.template.defaultfilters import pluralize
from django.utils.text import Truncator

from oo_admin.pages.lists import NUMBER, SearchFilterSet, TickFilter
from oo_admin.pages.templatetags.console import when
from policies.descriptions import algorithm_label, exact
from policies.models import PolicyVersion


class PolicyTable(django_tables2.Table):  # type: ignore[misc]
    name = django_tables2.TemplateColumn(template_name="policies/name_cell.html", verbose_name="Policy")
    settings = django_tables2.Column(orderable=False, empty_values=())
    version = django_tables2.Column(attrs=NUMBER)
    by = django_tables2.Column("By", accessor="created_by__username")
    created_at = django_tables2.Column("Created")

    def render_settings(self, record: PolicyVersion) -> str:
        spec = record.spec
        parameters = (f"{name} = {exact(value)}" for name, value in sorted(spec.parameters.items()))
        inputs = Truncator(" + ".join(spec.terms)).chars(60) if spec.terms else spec.feature_set
        parts = [algorithm_label(spec), inputs, spec.remote and spec.remote.url, *parameters]
        if count := len(spec.lines):
            parts.append(f"{count} rule{pluralize(count)}")
        return ", ".join(part for part in parts if part)

    value_settings = render_settings

    def render_created_at(self, record: PolicyVersion) -> str:
        return "Built in" if record.is_built_in else when(record.created_at)


class PolicyFilters(SearchFilterSet):
    search_fields = (
        "name",
        "family",
        "definition__algorithm",
        "definition__description",
        "definition__terms",
        "created_by__username",
    )

    archived = TickFilter(label="Archived too", method="with_archived")

    def with_archived(
        self, versions: QuerySet[PolicyVersion], name: str, ticked: bool
    ) -> QuerySet[PolicyVersion]:
        return versions if ticked else versions.filter(archived=False)
