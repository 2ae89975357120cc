"""Lists of millions of rows. A page of one reads no more as they pile up."""

import re
from typing import Any

import django_tables2
from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django_tables2.rows import BoundRows

from oo_admin.pages.lists import ListPage, SearchFilterSet
from oo_admin.pages.stretches import Stretch, stretch_of

# No index finds a part of a word, so a search reads only so many rows unless it is told otherwise.
SEARCHED = 10_000


class _StretchPaginator(Paginator):  # type: ignore[type-arg]
    def __init__(self, stretch: Stretch, per_page: int) -> None:
        super().__init__(range(stretch.count), per_page)
        self.has_more = not stretch.is_exact


class LongListPage(ListPage):
    """Its filters leave the rows newest first, by a column that an index has in order."""

    # The table's column that stands for that order.
    time_column: str
    # Set where a search left out older rows.
    searched: int | None = None

    def matches(self, filters: SearchFilterSet) -> QuerySet[Any]:
        rows, query = super().matches(filters), self.request.GET.copy()
        if not filters.form.cleaned_data["q"] or "everywhere" in query or query.get("format") == "csv":
            return rows
        del query["q"]
        unsearched = self.filterset_class.applied(query, self.get_queryset())
        field = str(unsearched.query.order_by[0]).removeprefix("-")
        edge = list(unsearched.values_list(field, flat=True)[SEARCHED - 1 : SEARCHED + 1])
        if len(edge) < 2:
            return rows
        self.searched = SEARCHED
        return rows.filter(**{f"{field}__gte": edge[0]})

    def sort(self, table: django_tables2.Table, by: str) -> None:
        newest_first = table.data.data
        super().sort(table, by)
        if by.removeprefix("-") == self.time_column:
            table.data.data = newest_first if by.startswith("-") else newest_first.reverse()

    def paginate(self, table: django_tables2.Table, page: str) -> None:
        number = int(page) if re.fullmatch(r"[1-9][0-9]{0,9}", page) else 1
        start = (number - 1) * self.per_page
        stretch = stretch_of(table.data.data, start, start + self.per_page)
        if start and start >= stretch.count:
            self.paginate(table, str(-(-stretch.count // self.per_page)))
            return
        table.paginator = _StretchPaginator(stretch, self.per_page)
        table.page = Page(BoundRows(stretch.rows, table), number, table.paginator)
