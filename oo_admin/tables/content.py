"""From a stored file to its content, never holding more than the limit."""

import gzip
import io
import zipfile
import zlib
from contextlib import suppress
from typing import IO

from oo_admin.tables.options import check_size, refusal
from oo_admin.text import utf8

GZIP, ZIP, PARQUET = b"\x1f\x8b", b"PK\x03\x04", b"PAR1"
# A password or an unknown compression gives a RuntimeError.
ARCHIVE_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError)
# A preview of text reads this much.
TOP_BYTES = 2**22
_PIECE = 2**20


def starts_with(file: IO[bytes], marks: bytes | tuple[bytes, ...]) -> bool:
    file.seek(0)
    start = file.read(8)
    file.seek(0)
    return start.startswith(marks)


def unpacked(file: IO[bytes], *, top_only: bool) -> IO[bytes]:
    """What a gzip file or a zip of one file holds. Anything else, a workbook too, comes back as it is."""
    check_size(file.seek(0, io.SEEK_END), unpacked=False)
    try:
        if starts_with(file, GZIP):
            file = _gunzipped(file, top_only)
        if starts_with(file, ZIP):
            with zipfile.ZipFile(file) as archive:
                # zipfile never gives more bytes than a member declares.
                check_size(sum(member.file_size for member in archive.infolist()))
                if "[Content_Types].xml" not in archive.namelist():
                    with archive.open(_only_member(archive)) as member:
                        return _copy(member, top_only)
    except (*ARCHIVE_ERRORS, ValueError) as error:
        raise refusal(
            "The file cannot be unpacked: it is damaged, cut off or has a password. Save or copy it again."
        ) from error
    return file


def text_of(file: IO[bytes], *, top_only: bool) -> bytes:
    """As UTF-8."""
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    data = file.read(min(size, TOP_BYTES) if top_only else size)
    if top_only and len(data) == TOP_BYTES:
        data = _whole_lines(data)
    return utf8(data)


def _gunzipped(file: IO[bytes], top_only: bool) -> IO[bytes]:
    try:
        with gzip.GzipFile(fileobj=file, mode="rb") as content:
            return _copy(content, top_only)
    except EOFError as error:
        if lines := _lines_before_the_cut(file):
            raise refusal(f"The file is cut off after line {lines}. Save or copy it again.") from error
        raise


def _lines_before_the_cut(file: IO[bytes]) -> int:
    """None count unless the gzip file holds text."""
    file.seek(0)
    lines = 0
    with suppress(EOFError), gzip.GzipFile(fileobj=file, mode="rb") as content:
        if not content.peek(len(ZIP)).startswith((ZIP, PARQUET)):
            while piece := content.read1(_PIECE):
                lines += piece.count(b"\n")
    return lines


def _copy(content: IO[bytes] | gzip.GzipFile, top_only: bool) -> IO[bytes]:
    copy = io.BytesIO()
    piece = content.read(_PIECE)
    # Workbooks and Parquet keep their index at the end.
    whole = not top_only or piece.startswith((ZIP, PARQUET))
    while piece:
        check_size(copy.tell() + len(piece))
        copy.write(piece)
        piece = content.read(_PIECE) if whole or copy.tell() < TOP_BYTES else b""
    # Reading all of a BytesIO that was made from bytes shares them.
    return io.BytesIO(copy.getvalue())


def _only_member(archive: zipfile.ZipFile) -> str:
    names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX/" not in name]
    if len(names) != 1:
        raise refusal(
            "The file is an archive, but not an xlsx workbook or one table. Save it as xlsx or CSV."
        )
    return names[0]


def _whole_lines(data: bytes) -> bytes:
    """So that no character is cut in two."""
    if b"\x00" in data:
        # UTF-16 or UTF-32, in which the cut falls between characters unless it splits a pair of surrogates.
        return data[:-2] if 0xD8 <= data[-1 if data[1] in (0, 0xFE) else -2] <= 0xDB else data
    return data[: max(data.rfind(b"\n"), data.rfind(b"\r")) + 1 or None]
