"""Where the keys come from, and encrypting with them. docs/secrets.md is the operator's view."""

import base64
import fcntl
import os
import secrets
import tempfile
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from django.conf import settings
from django.db import connection

from oo_admin.home import UnusableHome

if TYPE_CHECKING:
    from cryptography.fernet import MultiFernet

KEY_FILE = "encryption-key"
NOT_SHARED = (
    "The key for stored secrets is a file in this machine’s OO_HOME. Keep that folder, or the secrets "
    "are lost. If other machines or containers use this database, give all the same OO_ENCRYPTION_KEY."
)


class Unreadable(str):
    """A stored secret that no key here opens. It holds the cipher text, so that saving it loses nothing."""


def encrypt(text: str) -> str:
    """With the first key. If there is none, one is made. Raises `UnusableHome` if that fails."""
    if not has_key():
        add_home_key(unless_present=True)
    return _cipher(_keys()).encrypt(text.encode()).decode()


def decrypt(stored: str) -> str:
    """The secret, or an `Unreadable`."""
    from cryptography.fernet import InvalidToken

    try:
        return _cipher(keys).decrypt(stored.encode()).decode() if (keys := _keys()) else Unreadable(stored)
    except InvalidToken:
        return Unreadable(stored)


def cannot_decrypt(what: str) -> str:
    return (
        f"{what} cannot be decrypted, because the encryption key is wrong or lost. "
        "An operator can restore the key (OO_ENCRYPTION_KEY), or a maintainer can enter it again."
    )


def has_key() -> bool:
    """Whether there is one to encrypt with."""
    return bool(settings.OO_ENCRYPTION_KEY or _home_keys())


def may_be_unshared() -> bool:
    """Whether other machines can reach the database, but not the key."""
    return connection.vendor != "sqlite" and not settings.OO_ENCRYPTION_KEY


def key_file() -> Path:
    return Path(settings.OO_HOME, KEY_FILE)


def add_home_key(unless_present: bool = False) -> None:
    """Put a new key on the file's first line. The earlier ones stay, since backups need them."""
    try:
        _add_key(key_file(), unless_present)
    except OSError as error:
        raise UnusableHome(key_file().parent, f"{KEY_FILE}: {error.strerror}") from error


def _add_key(path: Path, unless_present: bool) -> None:
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        earlier = path.read_bytes().split() if path.exists() else []
        if earlier and unless_present:
            return
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as draft:
            draft.write(b"\n".join([secrets.token_hex(32).encode(), *earlier, b""]))
            draft.flush()
            if os.geteuid() == 0:
                # Under sudo, the console's own user must still be able to read it.
                owner = (path if earlier else path.parent).stat()
                os.fchown(draft.fileno(), owner.st_uid, owner.st_gid)
            # The key has to be on disk before anything that is encrypted with it.
            os.fsync(draft.fileno())
        Path(draft.name).replace(path)
        os.fsync(folder)
    finally:
        os.close(folder)


def _home_keys() -> list[bytes]:
    """Read at each use, so that running processes follow a rotation."""
    try:
        return key_file().read_bytes().split()
    except OSError:
        return []


def _keys() -> tuple[bytes, ...]:
    """The first encrypts, and all decrypt."""
    keys: list[str | bytes] = [settings.OO_ENCRYPTION_KEY, *_home_keys(), *settings.OO_OLD_ENCRYPTION_KEYS]
    return tuple(os.fsencode(key) for key in keys if key)


@lru_cache(maxsize=1)
def _cipher(keys: tuple[bytes, ...]) -> "MultiFernet":
    # Most commands meet no secret, and should not wait for this import.
    from cryptography.fernet import Fernet, MultiFernet
    from cryptography.hazmat.primitives.hashes import SHA256
    from cryptography.hazmat.primitives.kdf.hkdf import HKDF

    # An operator's key is any text, and may also sign sessions. Stored secrets depend on these arguments.
    derived = (HKDF(SHA256(), 32, salt=None, info=b"oo-admin secrets at rest").derive(key) for key in keys)
    return MultiFernet([Fernet(base64.urlsafe_b64encode(key)) for key in derived])
