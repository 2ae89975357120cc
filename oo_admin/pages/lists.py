"""The one list page: search, filters, sorting and paging, all in the URL."""

import pickle
from collections.abc import Iterator, Mapping
from datetime import datetime
from itertools import islice
from tempfile import SpooledTemporaryFile
from typing import Any

import django_filters
import django_tables2
from django import forms
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponseBase
from django.views.generic import TemplateView

from oo_admin.errors import InvalidInput
from oo_admin.pages.spreadsheets import csv_response
from oo_admin.pages.templatetags.console import number, when

# A column's `attrs`, for figures that line up on the right.
NUMBER = {"th": {"class": "number"}, "td": {"class": "number"}}
# The same, for the link that names a row.
NAME = {"a": {"class": "fw-medium run-name d-block"}}
# Rows that a download reads at a time.
_BATCH = 500


class NumberColumn(django_tables2.Column):  # type: ignore[misc]
    def __init__(self, heading: str) -> None:
        super().__init__(heading, attrs=NUMBER)

    def render(self, value: float) -> str:
        return number(value)


class TimeColumn(django_tables2.Column):  # type: ignore[misc]
    def render(self, value: datetime) -> str:
        return when(value)


class TickFilter(django_filters.Filter):  # type: ignore[misc]
    """A checkbox. Its `method` is called ticked or not."""

    field_class = forms.BooleanField


class SearchFilterSet(django_filters.FilterSet):  # type: ignore[misc]
    """Filters with a search box. Each word must occur in one of `search_fields`."""

    search_fields: tuple[str, ...] = ("name",)

    q = django_filters.CharFilter(label="Search", method="search", max_length=200, widget=forms.SearchInput)

    @classmethod
    def applied(cls, values: Mapping[str, Any], rows: QuerySet[Any]) -> QuerySet[Any]:
        """The rows that the page would list for these values. Raises `InvalidInput`."""
        filters = cls(values, rows)
        if not filters.is_valid():
            raise InvalidInput({field: " ".join(messages) for field, messages in filters.errors.items()})
        matches: QuerySet[Any] = filters.qs
        return matches

    def search(self, rows: QuerySet[Any], name: str, words: str) -> QuerySet[Any]:
        for word in words.split():
            anywhere = Q()
            for field in self.search_fields:
                anywhere |= Q(**{f"{field}__icontains": word})
            rows = rows.filter(anywhere)
        return rows


def key_batches(records: QuerySet[Any], size: int) -> Iterator[list[Any]]:
    """No read stays open between batches: while a client dawdled, SQLite could not fold in its log.

    The rows' keys are set aside on disk first, so rows that come later cannot shift or double the others.
    """
    with SpooledTemporaryFile(2**20) as spool:
        keys, n_batches = records.values_list("pk", flat=True).iterator(), 0
        while batch := list(islice(keys, size)):
            pickle.dump(batch, spool)
            n_batches += 1
        spool.seek(0)
        for _ in range(n_batches):
            yield pickle.load(spool)


def _in_batches(records: QuerySet[Any]) -> Iterator[Any]:
    for batch in key_batches(records, _BATCH):
        found = {record.pk: record for record in records.filter(pk__in=batch).order_by()}
        yield from (found[key] for key in batch if key in found)


def _raw_rows(table: django_tables2.Table) -> Iterator[list[Any]]:
    """The headings, then every page's rows. A table's `value_COLUMN(record)` replaces the stored value."""
    columns = [column for column in table.columns if not column.column.exclude_from_export]
    records = table.data.data
    has_pages = hasattr(records.model, "get_absolute_url")
    yield [column.header for column in columns] + (["Page"] if has_pages else [])
    for record in _in_batches(records):
        row = [
            value(record=record)
            if (value := getattr(table, f"value_{column.name}", None))
            else django_tables2.A(column.accessor).resolve(record, quiet=True)
            for column in columns
        ]
        yield row + ([record.get_absolute_url()] if has_pages else [])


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

    def matches(self, filters: SearchFilterSet) -> QuerySet[Any]:
        rows: QuerySet[Any] = filters.qs
        return rows

    def sort(self, table: django_tables2.Table, by: str) -> None:
        table.order_by = by
        # Rows that tie could otherwise repeat on one page and be missing from the next.
        table.data.data = table.data.data.order_by(*table.data.data.query.order_by, "-pk")

    def paginate(self, table: django_tables2.Table, page: str) -> None:
        table.paginate(per_page=self.per_page)
        table.page = table.paginator.get_page(page)

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:  # type: ignore[override]
        context = self.get_context_data(**kwargs)
        if request.GET.get("format") == "csv" and context["filter"].is_valid():
            rows = _raw_rows(context["table"])
            return csv_response(self.title, next(rows), rows)
        return self.render_to_response(context)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        query = self.request.GET
        rows = self.get_queryset()
        filters = self.filterset_class(query, rows, request=self.request)
        filters.form.order_fields(["q"])
        matches = self.matches(filters) if filters.is_valid() else rows.none()

        table = self.table_class(matches, template_name="lists/table.html", default="–")
        sort = query.get("sort", "")
        column = sort.removeprefix("-")
        if column in table.columns and table.columns[column].orderable:
            self.sort(table, sort)
        self.paginate(table, query.get("page", ""))

        is_empty = not table.paginator.count and not rows.exists()
        return super().get_context_data(table=table, filter=filters, is_empty=is_empty, **kwargs)
