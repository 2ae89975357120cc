"""The `Idempotency-Key` header, which makes it safe to send a request again."""

import hashlib
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.db import transaction
from django.http import HttpRequest
from ninja import HeaderEx, P
from pydantic_core import to_jsonable_python

from oo_admin.api.conventions import Refused, Row
from oo_admin.models import UsedKey

KEY = "Idempotency-Key"
IdempotencyKey = HeaderEx[str | None, P(alias=KEY, max_length=255)]


def service_key(key: str | None) -> str:
    """As `start_once` takes it. It cannot be that of a form."""
    return f"api/{key}" if key else ""


@contextmanager
def keyed(request: HttpRequest, key: str | None, *values: object) -> Iterator[str]:
    """Gives the `service_key`, or a 409 if the user sent it before to another path or with other `values`.

    A request that is refused leaves its key free.
    """
    if not key:
        yield ""
        return
    asked = _digest(request.path, values)
    used, is_new = UsedKey.objects.get_or_create(key=_digest(request.user.pk, key), defaults={"asked": asked})
    if used.asked != asked:
        raise Refused(409, "This key was used for another request. Use a new key.", KEY)
    try:
        yield service_key(key)
    except Exception:
        if is_new:
            used.delete()
        raise


def made_once(
    request: HttpRequest, key: str | None, body: object, model: type[Row], make: Callable[[], Row]
) -> Row:
    """`keyed`, for a service that takes no key. A repeat gives what `make` first made, while that exists."""
    if not key:
        return make()
    with keyed(request, key, body), transaction.atomic():
        used = UsedKey.objects.select_for_update().get(key=_digest(request.user.pk, key))
        if used.made and (earlier := model._default_manager.filter(pk=used.made).first()):
            return earlier
        row = make()
        used.made = str(row.pk)
        used.save()
        return row


def is_repeat(request: HttpRequest, key: str | None) -> bool:
    """Whether the user has sent this key before. Ask before `keyed`, which records it."""
    return bool(key) and UsedKey.objects.filter(key=_digest(request.user.pk, key)).exists()


def _digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(to_jsonable_python(values), sort_keys=True).encode()).hexdigest()
