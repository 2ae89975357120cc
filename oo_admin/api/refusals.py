"""A service's refusal, as the API's caller should get it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from oo_admin.api.conventions import Refused
from oo_admin.errors import InvalidInput


@contextmanager
def conflicts() -> Iterator[None]:
    """For a service that names no field when it is the thing's state that stands in the way."""
    try:
        yield
    except InvalidInput as refusal:
        if refusal.problems.keys() == {""}:
            raise Refused(409, refusal.reasons) from None
        raise


def in_fields(text: str, fields: Mapping[str, str]) -> str:
    """A remedy names a command's flags. `fields` has what the API's caller writes in place of each."""
    for flag, field in fields.items():
        text = text.replace(flag, field)
    return text


@contextmanager
def renaming(old: str, new: str) -> Iterator[None]:
    """For a service that knows a field of the body by another name, or by none."""
    try:
        yield
    except InvalidInput as refusal:
        problems = {new if field == old else field: text for field, text in refusal.problems.items()}
        raise InvalidInput(problems) from None
