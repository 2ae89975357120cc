"""The one list page: search, filters, sorting and paging, all in the URL."""

from typing import Any

import django_filters
import django_tables2
from django import forms
from django.db.models import Q, QuerySet
from django.views.generic import TemplateView

# A column's `attrs`, for figures that line up on the right.
NUMBER = {"th": {"class": "number"}, "td": {"class": "number"}}


class TickFilter(django_filters.Filter):  # type: ignore[misc]
    """A checkbox. Its `method` is called ticked or not."""

    field_class = forms.BooleanField


class SearchFilterSet(django_filters.FilterSet):  # type: ignore[misc]
    """Filters with a search box. Each word must occur in one of `search_fields`."""

    search_fields: tuple[str, ...] = ("name",)

    q = django_filters.CharFilter(label="Search", method="search", max_length=200, widget=forms.SearchInput)

    def search(self, rows: QuerySet[Any], name: str, words: str) -> QuerySet[Any]:
        for word in words.split():
            anywhere = Q()
            for field in self.search_fields:
                anywhere |= Q(**{f"{field}__icontains": word})
            rows = rows.filter(anywhere)
        return rows


class ListPage(TemplateView):
    template_name = "lists/list.html"
    queryset: QuerySet[Any]
    table_class: type[django_tables2.Table]
    filterset_class: type[SearchFilterSet] = SearchFilterSet
    per_page = 25

    title: str
    subtitle = ""
    icon = "list"
    empty_title: str
    empty_text: str
    # The name of a URL.
    create_url = ""
    create_label = ""
    create_permission = ""

    @property
    def may_create(self) -> bool:
        permission = self.create_permission
        return bool(self.create_url) and (not permission or self.request.user.has_perm(permission))

    def get_queryset(self) -> QuerySet[Any]:
        return self.queryset.all()

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        query = self.request.GET
        rows = self.get_queryset()
        filters = self.filterset_class(query, rows, request=self.request)
        filters.form.order_fields(["q"])
        matches = filters.qs if filters.is_valid() else rows.none()

        table = self.table_class(matches, template_name="lists/table.html", default="–")
        sort = query.get("sort", "")
        column = sort.removeprefix("-")
        if column in table.columns and table.columns[column].orderable:
            table.order_by = sort
            # Rows that tie could otherwise repeat on one page and be missing from the next.
            table.data.data = table.data.data.order_by(*table.data.data.query.order_by, "-pk")
        table.paginate(per_page=self.per_page)
        table.page = table.paginator.get_page(query.get("page"))

        is_empty = not table.paginator.count and not rows.exists()
        return super().get_context_data(table=table, filter=filters, is_empty=is_empty, **kwargs)
