"""Reading a part of a list without counting all of it."""

from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

# Rows are counted up to the next multiple of this.
COUNTED = 1000


@dataclass(frozen=True)
class Stretch:
    """Some rows of a list."""

    rows: list[Any]
    # Of the whole list. It has more than this, unless `is_exact`.
    count: int
    is_exact: bool


def stretch_of(rows: QuerySet[Any], start: int, stop: int) -> Stretch:
    furthest = (stop // COUNTED + 1) * COUNTED
    # Keys alone, so that no join sways the choice of an index.
    keys = list(rows.values_list("pk", flat=True)[start : furthest + 1])
    count = rows.count() if start and not keys else start + len(keys)
    shown = keys[: stop - start]
    # Without the list's conditions, for which the database might leave the keys aside.
    whole = rows.order_by()
    whole.query.clear_where()
    found = whole.in_bulk(shown)
    return Stretch([found[key] for key in shown if key in found], min(count, furthest), count <= furthest)
