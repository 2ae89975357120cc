"""A column of JSON that is stored deflated. Candidates shrink to a fifth."""

import zlib
from typing import Any

from django.db import models
from pydantic_core import from_json, to_json

# A value is too short to learn its own repeats, so deflate starts from these.
# Stored values refer to them by position: to change one byte would make the whole log unreadable.
_DICTIONARY = (
    b',"priority":1,"is_overdue":true,"task_age_days":,"is_overdue":false,"task_age_days":'
    b'{"fatigue":0.0,"times_shown":{"'
    b',"hour_of_day":null,"day_of_week":null,"context":{"'
    b',"features":{"action":"'
    b'"}},{"id":"'
    b',"priority":1},{"id":"'
    b',"priority":2},{"id":"'
    b',"priority":3},{"id":"'
    b',"priority":4},{"id":"'
    b'","is_overdue":true,"task_age_days":'
    b'","is_overdue":false,"task_age_days":'
    b'[{"id":"'
)
# Negative for a stream without a header. A small window is quicker to set up.
_WINDOW_BITS, _MEMORY_LEVEL = -13, 5


def pack(value: Any) -> bytes:
    if value == {}:
        return b""
    packer = zlib.compressobj(wbits=_WINDOW_BITS, memLevel=_MEMORY_LEVEL, zdict=_DICTIONARY)
    return packer.compress(to_json(value)) + packer.flush()


def unpack(packed: bytes) -> Any:
    return from_json(zlib.decompressobj(_WINDOW_BITS, _DICTIONARY).decompress(packed)) if packed else {}


class PackedJSONField(models.Field):  # type: ignore[type-arg]
    """It reads and writes as a `JSONField` does, but no query can look inside it. None is SQL's null."""

    empty_strings_allowed = False

    def get_internal_type(self) -> str:
        return "BinaryField"

    def get_prep_value(self, value: Any) -> bytes | None:
        return None if value is None else pack(value)

    def from_db_value(self, value: bytes | None, *_: Any) -> Any:
        return None if value is None else unpack(value)
