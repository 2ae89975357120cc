import uuid
from typing import cast

from django.conf import settings
from django.db import models
from django.db.models.functions import Now

from oo_admin.tables.options import MAX_SHEET_NAME, DateOrder, DecimalMark, ReadOptions


class Upload(models.Model):
    """A file between its preview and its use. It is in the database because workers share no disk."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    owner = models.ForeignKey(
        settings.AUTH_USER_MODEL, null=True, on_delete=models.SET_NULL, related_name="+"
    )
    # What it was uploaded for. It cannot be confirmed as anything else.
    purpose = models.CharField(max_length=200)
    name = models.CharField(max_length=255)
    # Null until every piece is stored.
    size = models.PositiveBigIntegerField(null=True)
    decimal = models.CharField(max_length=1, blank=True)
    date_order = models.CharField(max_length=3, blank=True)
    sheet = models.CharField(max_length=MAX_SHEET_NAME, blank=True, default="")
    created_at = models.DateTimeField(db_default=Now())

    def __str__(self) -> str:
        return self.name

    @property
    def options(self) -> ReadOptions:
        return ReadOptions(
            cast(DecimalMark | None, self.decimal or None),
            cast(DateOrder | None, self.date_order or None),
            self.sheet or None,
        )


class Piece(models.Model):
    upload = models.ForeignKey(Upload, on_delete=models.CASCADE, related_name="pieces", db_index=False)
    # Where in the file its first byte is.
    start = models.PositiveBigIntegerField()
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["upload", "start"], name="one_piece_at_each_start")]

    def __str__(self) -> str:
        return f"{self.upload_id} from byte {self.start}"
