"""Keeping an uploaded table until it is confirmed, and reading it from any process."""

import time
from datetime import timedelta
from typing import TYPE_CHECKING, Any
from uuid import UUID

from django.core.files import File
from django.db.models import Exists, ForeignObjectRel, OuterRef, QuerySet
from django.db.models.functions import Now
from django.shortcuts import get_object_or_404

from oo_admin.tables.options import FROM_THE_FILE, ReadOptions, check_size
from oo_admin.text import storable
from oo_admin.uploads.models import Piece, Upload
from oo_admin.uploads.stored_file import open_stored
from oo_admin.write_lock import giving_way

if TYPE_CHECKING:
    from django.contrib.auth.models import AbstractBaseUser, AnonymousUser

    from oo_admin.tables.table import Table

PIECE_BYTES = 2**22
KEPT_FOR = timedelta(days=1)
# The scheduler's chores take turns, and the sweeper is one of them.
CHORE_SECONDS = 0.5


def store(
    file: "File[Any]",
    user: "AbstractBaseUser | AnonymousUser",
    purpose: str,
    options: ReadOptions = FROM_THE_FILE,
) -> Upload:
    """Call it outside a transaction: each piece commits alone, so that no other writer waits long."""
    check_size(file.size, unpacked=False)
    upload = Upload.objects.create(
        owner_id=user.pk,
        purpose=purpose,
        name=storable(file.name or "upload")[:255],
        decimal=options.decimal or "",
        date_order=options.date_order or "",
        sheet=options.sheet or "",
    )
    size = 0
    file.seek(0)
    while data := file.read(PIECE_BYTES):
        with giving_way():
            Piece.objects.create(upload=upload, start=size, data=data)
        size += len(data)
    upload.size = size
    upload.save(update_fields=["size"])
    return upload


def find(pk: UUID | str, user: "AbstractBaseUser | AnonymousUser", purpose: str) -> Upload:
    """Raises `Http404` unless this user stored all of it for this purpose, and it has not expired."""
    whole = Upload.objects.filter(size__isnull=False, owner__isnull=False).exclude(pk__in=_abandoned())
    return get_object_or_404(whole, pk=pk, owner_id=user.pk, purpose=purpose)


def read(upload: Upload, options: ReadOptions | None = None) -> "Table":
    from oo_admin.tables.reader import read_table

    return read_table(open_stored(upload), options or upload.options)


def preview(upload: Upload, options: ReadOptions | None = None) -> "Table":
    from oo_admin.tables.reader import preview_table

    return preview_table(open_stored(upload), options or upload.options)


def discard(upload: Upload) -> None:
    """Deleting a large one at once would hold SQLite's write lock for seconds, so the scheduler does that.

    It does so once no row points at the upload.
    """
    if (upload.size or 0) <= PIECE_BYTES:
        upload.delete()
    else:
        Upload.objects.filter(pk=upload.pk).update(size=None, created_at=Now() - 2 * KEPT_FOR)


def prune_abandoned() -> None:
    """The scheduler's chore. One piece goes at a time, and what is left waits for the next turn."""
    deadline = time.monotonic() + CHORE_SECONDS
    while time.monotonic() < deadline and (upload := _abandoned().first()):
        with giving_way():
            (upload.pieces.only("pk").first() or upload).delete()


def _abandoned() -> QuerySet[Upload]:
    """Old, and not pointed at by any row but its own pieces."""
    old = Upload.objects.filter(created_at__lt=Now() - KEPT_FOR)
    for relation in Upload._meta.get_fields(include_hidden=True):
        if isinstance(relation, ForeignObjectRel) and relation.related_model is not Piece:
            users = relation.field.model._base_manager.filter(**{relation.field.name: OuterRef("pk")})
            old = old.exclude(Exists(users))
    return old
