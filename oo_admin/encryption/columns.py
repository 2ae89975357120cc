"""The column that encrypts, and finding all that such columns hold."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.apps import apps
from django.db import models, transaction
from django.db.models.functions import Length

from oo_admin.encryption.keys import Unreadable, decrypt, encrypt, has_key, may_be_unshared
from oo_admin.errors import InvalidInput
from oo_admin.home import UnusableHome

# In place of a secret that an operator gave up. No key opens it, so its page still asks for it.
_FORGOTTEN = Unreadable("forgotten")
_NO_SECOND_KEY = (
    "This machine lacks the key of the secrets that are stored. An operator can give every process the same "
    "OO_ENCRYPTION_KEY or, if the key is lost, run “oo-admin rotate_key” for a new one."
)


class SecretField(models.TextField):  # type: ignore[type-arg]
    """Plain text in Python, and encrypted in the database. Empty text stays empty.

    Loading never fails: what no key opens is an `Unreadable`, which whoever uses the value must check for.
    Saving raises `InvalidInput` if no key can be made, or if that would give a shared database a second one.
    """

    def from_db_value(self, value: str | None, expression: Any, connection: Any) -> str | None:
        return value and decrypt(value)

    def get_prep_value(self, value: Any) -> Any:
        if not value or isinstance(value, Unreadable):
            return value and "".join(value)
        if may_be_unshared() and not has_key() and any(stored_secrets()):
            raise InvalidInput({"": _NO_SECOND_KEY})
        try:
            return encrypt(value)
        except UnusableHome as error:
            raise InvalidInput({"": str(error)}) from error

    def get_lookup(self, lookup_name: str) -> None:
        """No query can match a secret, since it is encrypted differently each time."""


@dataclass(frozen=True)
class StoredSecret:
    row: models.Model
    column: str

    @property
    def is_readable(self) -> bool:
        return not isinstance(getattr(self.row, self.column), Unreadable)

    def __str__(self) -> str:
        return f"{self.row._meta.verbose_name} “{self.row}”"

    @transaction.atomic
    def encrypt_again(self) -> None:
        """With the first key. It is read again under a lock, so that a change made meanwhile stays."""
        for value in self._locked_value():
            self._store(value)

    @transaction.atomic
    def forget(self) -> None:
        """Unless it was entered again meanwhile."""
        if any(isinstance(value, Unreadable) for value in self._locked_value()):
            self._store(_FORGOTTEN)

    def _locked_value(self) -> list[str]:
        """Empty if the row is gone."""
        rows = type(self.row)._base_manager.filter(pk=self.row.pk)
        return list(rows.select_for_update().values_list(self.column, flat=True))

    def _store(self, value: str) -> None:
        type(self.row)._base_manager.filter(pk=self.row.pk).update(**{self.column: value})


def stored_secrets() -> Iterator[StoredSecret]:
    for model in apps.get_models():
        for field in model._meta.concrete_fields:
            if isinstance(field, SecretField):
                rows = model._base_manager.alias(size=Length(field.name)).filter(size__gt=0)
                kept = (row for row in rows if getattr(row, field.name) != _FORGOTTEN)
                yield from (StoredSecret(row, field.name) for row in kept)
