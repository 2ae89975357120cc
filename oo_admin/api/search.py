"""A list's `q`, which finds what the search box of its page finds."""

from django.db.models import QuerySet
from pydantic import Field

from oo_admin.api.conventions import Paging, Row
from oo_admin.pages.lists import SearchFilterSet


class SearchQuery(Paging):
    q: str = Field(default="", max_length=200, description="Words to search for, as in the console's list.")

    def searched(self, rows: QuerySet[Row], filters: type[SearchFilterSet]) -> QuerySet[Row]:
        matches: QuerySet[Row] = filters({"q": self.q}, rows).qs
        return matches
