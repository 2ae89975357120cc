"""From a file's bytes to its text, however an editor saved it."""

import codecs
import io

from oo_admin.errors import InvalidInput

_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
_NOT_TEXT = {"": "The file is not text, or is damaged. Save it as UTF-8."}
_PIECE = 2**20


def utf8(data: bytes) -> bytes:
    """The text as UTF-8 with no byte order mark, not copied if it is that already. Raises `InvalidInput`."""
    import chardet  # Only a command that reads a file pays for importing it.

    # chardet would take a last byte such as the é of Windows-1252 for UTF-8 that was cut short.
    ended = data if data[-1:].isascii() else data + b"\n" * 4
    encoding = chardet.detect(ended, include_encodings=_ENCODINGS, max_bytes=len(ended) + 1)["encoding"]
    if encoding is None or (data.startswith(codecs.BOM_UTF8) and encoding != "UTF-8-SIG"):
        raise InvalidInput(_NOT_TEXT)
    if encoding not in ("ascii", "utf-8"):
        pieces, copy = (data[at : at + _PIECE] for at in range(0, len(data), _PIECE)), io.BytesIO()
        try:
            copy.writelines(text.encode() for text in codecs.iterdecode(pieces, encoding))
        except UnicodeError:
            raise InvalidInput(_NOT_TEXT) from None
        data = copy.getvalue()
    if b"\x00" in data:
        raise InvalidInput(_NOT_TEXT)
    return data


def decode(data: bytes) -> str:
    """The text with no byte order mark, and `\\n` for every line ending. Raises `InvalidInput`."""
    return utf8(data).decode().lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def storable(text: str) -> str:
    """With stand-ins for NUL, which PostgreSQL refuses, and for lone surrogates, which UTF-8 does."""
    return text.replace("\x00", "\ufffd").encode(errors="replace").decode()


def no_nul(text: str) -> str:
    """A pydantic validator, for text that is refused rather than mended."""
    if "\x00" in text:
        raise ValueError("must not contain a NUL character")
    return text


def printable(text: str) -> str:
    """Without control characters, which a terminal would obey."""
    return "".join(sign if sign.isprintable() or sign == "\n" else " " for sign in text)


def single_line(text: str) -> str:
    """Printable, with one space for every run of white space."""
    return " ".join(printable(text).split())


class Verbatim(str):
    """A cell on its way back to whoever sent it. A download does not guard a number like -1.50."""
