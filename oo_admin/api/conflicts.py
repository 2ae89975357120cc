"""Services refuse with `InvalidInput`, whether a value is bad or the moment is wrong."""

from collections.abc import Iterator
from contextlib import contextmanager

from oo_admin.api.conventions import Refused
from oo_admin.errors import InvalidInput


@contextmanager
def as_conflict() -> Iterator[None]:
    """A refusal that names no field is about the thing's state, and becomes a 409."""
    try:
        yield
    except InvalidInput as refusal:
        if any(refusal.problems):
            raise
        raise Refused(409, refusal.reasons) from None
