"""The folder that holds the embedded database, the queue and the secret key."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path


class UnusableHome(Exception):
    def __init__(self, home: Path, cause: str | None) -> None:
        super().__init__(f"Cannot keep data in {home}: {cause}. Set OO_HOME to a folder you can write to.")


def open_home() -> Path:
    data = Path(os.environ.get("XDG_DATA_HOME") or "~/.local/share")
    home = Path(os.environ.get("OO_HOME") or data / "oo-admin").expanduser().resolve()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=home).close()
    except FileExistsError as error:
        raise UnusableHome(home, "it is not a folder") from error
    except OSError as error:
        raise UnusableHome(home, error.strerror) from error
    return home


def secret_key(home: Path) -> str:
    path = home / "secret-key"
    try:
        if not path.exists():
            _write_new_key(path)
        return path.read_text().strip()
    except OSError as error:
        raise UnusableHome(home, f"{path.name}: {error.strerror}") from error


def _write_new_key(path: Path) -> None:
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
        draft.write(secrets.token_urlsafe(50))
        draft.flush()
        # A link appears whole and never replaces, so processes that start together agree on one key.
        with suppress(FileExistsError):
            os.link(draft.name, path)
