"""An upload's pieces as a file that can seek, so that a preview fetches only what it reads."""

import io
from typing import IO, Any

from oo_admin.tables.options import refusal
from oo_admin.uploads.models import Piece, Upload


def open_stored(upload: Upload) -> IO[bytes]:
    return io.BufferedReader(_Pieces(upload))


class _Pieces(io.RawIOBase):
    def __init__(self, upload: Upload) -> None:
        self._pieces = Piece.objects.filter(upload_id=upload.pk).order_by("-start")
        self._size = upload.size or 0
        self._position = 0
        self._held_start, self._held = 0, memoryview(b"")

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._size}[whence]
        if position < 0:
            raise OSError("Cannot seek before the start of the file.")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._size:
            return 0
        if not self._holds_position():
            found = self._pieces.filter(start__lte=self._position).values_list("start", "data").first()
            if found:
                self._held_start, self._held = found[0], memoryview(bytes(found[1]))
        if not self._holds_position():
            raise refusal("The uploaded file is no longer stored. Upload it again.")
        part = self._held[self._position - self._held_start :][: len(buffer)]
        buffer[: len(part)] = part
        self._position += len(part)
        return len(part)

    def _holds_position(self) -> bool:
        return 0 <= self._position - self._held_start < len(self._held)
