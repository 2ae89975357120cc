"""The files that commands write."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from oo_admin.commands import BadInput, WorkFailed


def check_writable(path: Path | None, flag: str = "--out") -> None:
    """Refuse a bad path before the work starts, not after it. None is a flag that was not given."""
    if path is None:
        return
    try:
        if path.is_dir():
            raise BadInput(f"{flag}: {path} is a folder; give a file's name.")
        if not path.parent.is_dir():
            raise BadInput(f"{flag}: the folder {path.parent} does not exist.")
        if not os.access(path if path.exists() else path.parent, os.W_OK):
            raise BadInput(f"{flag}: {path} is not writable.")
    except OSError as error:
        raise BadInput(f"{flag}: cannot use {path}: {error.strerror}.") from error


def as_json(document: dict[str, Any]) -> str:
    """The text of a result file. NaN is an error, since other readers of JSON refuse it."""
    return json.dumps(document, indent=2, allow_nan=False) + "\n"


def write_whole(path: Path, pieces: Iterable[str]) -> None:
    """Write all of the text, or leave what was there. A device or a pipe is written in place."""
    try:
        if path.exists() and not path.is_file():
            _write(path, pieces)
            return
        target = path.resolve()
        draft = target.with_name(f".oo-admin-{os.getpid()}.part")
        try:
            _write(draft, pieces)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise WorkFailed(f"Could not write {path}: {error.strerror}.") from error


def _write(path: Path, pieces: Iterable[str]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(pieces)
