"""Recovery from a clock that ran ahead and has been put back."""

from datetime import datetime
from typing import Any

from django.db.models import Expression, QuerySet


def pull_back(
    rows: QuerySet[Any], field: str, *, beyond: datetime | Expression, to: datetime | Expression
) -> None:
    """Replace the times that only a wrong clock could have stored, so that nothing waits for a false date."""
    ahead = rows.filter(**{f"{field}__gt": beyond})
    # Looking first spares SQLite a write lock.
    if ahead.exists():
        ahead.update(**{field: to})
