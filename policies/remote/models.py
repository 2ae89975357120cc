import uuid

from django.db import models

from oo_admin.encryption.columns import SecretField


class Credential(models.Model):
    """A service's `Authorization` header. Specs hold only its id, so what shows them cannot leak it."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    # It is sent here and nowhere else.
    url = models.TextField()
    authorization = SecretField()

    def __str__(self) -> str:
        return f"Credential for {self.url}"
