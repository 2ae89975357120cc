"""Answers that were read without fault, kept for every later job."""

import hashlib
import json
import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from oo_admin.llm.messages import Question
from oo_admin.llm.models import CachedAnswer
from oo_admin.model_spec import ModelSpec

_KEYS_PER_QUERY = 500
_SCRIPT_SUFFIXES = {".py", ".sh", ".js", ".mjs", ".ts", ".rb", ".pl"}


class Cache:
    def __init__(self, spec: ModelSpec) -> None:
        self._label = spec.label
        self._model = [spec.model_dump(), _scripts_in(spec.command)]

    def key(self, question: Question) -> str:
        return hashlib.sha256(
            json.dumps([self._model, asdict(question)], sort_keys=True).encode()
        ).hexdigest()

    def find(self, keys: Sequence[str]) -> dict[str, str]:
        found: dict[str, str] = {}
        for start in range(0, len(keys), _KEYS_PER_QUERY):
            rows = CachedAnswer.objects.filter(pk__in=keys[start : start + _KEYS_PER_QUERY])
            found.update(rows.values_list("key", "text"))
        return found

    def keep(self, key: str, text: str) -> str:
        """The text that stands, which is another worker's if that came first."""
        return CachedAnswer.objects.get_or_create(key=key, defaults={"model": self._label, "text": text})[
            0
        ].text

    def forget(self, key: str) -> None:
        CachedAnswer.objects.filter(pk=key).delete()


def _scripts_in(command: str) -> list[str]:
    """A hash of each script that the command line names, since an edited script is another model."""
    try:
        words = shlex.split(command)
    except ValueError:
        return []
    hashes = []
    for word in words:
        with suppress(OSError, ValueError, RuntimeError):
            path = Path(word).expanduser()
            if path.is_file():
                with path.open("rb") as file:
                    if path.suffix in _SCRIPT_SUFFIXES or file.peek().startswith(b"#!"):
                        hashes.append(hashlib.file_digest(file, "sha256").hexdigest())
    return hashes
