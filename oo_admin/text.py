"""From a file's bytes to its text, however an editor saved it."""

import codecs

from oo_admin.errors import InvalidInput

# UTF-32 comes first, because its little-endian mark starts with that of UTF-16.
_MARKS = {
    codecs.BOM_UTF32_LE: "UTF-32",
    codecs.BOM_UTF32_BE: "UTF-32",
    codecs.BOM_UTF16_LE: "UTF-16",
    codecs.BOM_UTF16_BE: "UTF-16",
    codecs.BOM_UTF8: "UTF-8",
}


def decode(data: bytes) -> str:
    """The text with no byte order mark, and `\\n` for every line ending. Raises `InvalidInput`."""
    for encoding in _likely_encodings(data):
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError:
            continue
        if "\x00" not in text:
            return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    raise InvalidInput({"": "The file is not text, or is damaged. Save it as UTF-8."})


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


def _likely_encodings(data: bytes) -> list[str]:
    for mark, encoding in _MARKS.items():
        if data.startswith(mark):
            return [encoding]
    # Without a mark, UTF-16 shows in the zero half of a first character that is Latin.
    if data[:2].count(0) == 1:
        return ["UTF-16-LE" if data[0] else "UTF-16-BE"]
    return ["UTF-8", "Windows-1252"]
