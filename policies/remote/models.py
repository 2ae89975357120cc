import uuid

from django.db import models


class Credential(models.Model):
    """A service's `Authorization` header. Specs hold only its id, so what shows them cannot leak it."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    # It is sent here and nowhere else.
    url = models.TextField()
    authorization = models.TextField()

    def __str__(self) -> str:
        return f"Credential for {self.url}"
