from django.conf import settings
from django.core.exceptions import ObjectDoesNotExist
from django.db import models
from django.db.models.functions import Now
from django.http import Http404


class JustDeleted(Http404):
    """A row was there when the request began. Pages and the API answer as if it had not been."""


def lock_row(row: models.Model) -> None:
    """Read it afresh, and hold it until the transaction ends. Raises `JustDeleted`."""
    try:
        row.refresh_from_db(from_queryset=type(row)._base_manager.select_for_update())
    except ObjectDoesNotExist:
        raise JustDeleted(f"The {row._meta.verbose_name} has just been deleted.") from None


class Requested(models.Model):
    """A row that a request makes. A repeat of the request has the same key, and so makes no second row."""

    request_key = models.CharField(max_length=64, null=True, unique=True)  # noqa: DJ001

    class Meta:
        abstract = True


class UsedKey(models.Model):
    """An `Idempotency-Key` with its user, and what it asked for. Both are digests."""

    key = models.CharField(max_length=64, primary_key=True)
    asked = models.CharField(max_length=64)
    # The id of the row that the request made, where that row has no `request_key` of its own.
    made = models.CharField(max_length=64, blank=True, default="", db_default="")

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.key


class Token(Requested):
    """A credential for the API. It has no rights of its own: each request gets its owner's."""

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="+")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    # The first characters, by which its holder can tell it from the others.
    start = models.CharField(max_length=12)
    created_at = models.DateTimeField(db_default=Now())
    last_used_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name = "API token"

    def __str__(self) -> str:
        return self.name


class Identity(models.Model):
    """Who a user is at a single sign-on provider. Names and emails can be reused there; a subject cannot."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="+")
    issuer = models.TextField()
    subject = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["issuer", "subject"], name="one_user_per_identity")]

    def __str__(self) -> str:
        return f"{self.subject} at {self.issuer}"
