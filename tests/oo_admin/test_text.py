import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oo_admin.errors import InvalidInput
from oo_admin.text import decode, utf8

TEXT = "name = “Zoë’s café”\nprice = 3 €\n"


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_text_reads_the_same_however_it_was_saved(encoding, ending):
    assert decode(TEXT.replace("\n", ending).encode(encoding)) == TEXT


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize(
    "text", ["", "1", "é", "café", "à\nname\n", "[];½\n", "Où est le cœur ?", "Größe;Maß\n", "¿Qué año? ¡Sí!"]
)
def test_short_text_is_read(text, encoding):
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("end", ["é", "é,1\n"])
def test_one_accent_late_in_a_large_file_is_read(end, encoding):
    text = "name,1\n" * 400_000 + end
    assert utf8(text.encode(encoding)) == text.encode()


@settings(derandomize=True, deadline=None)
@given(st.sampled_from(["", "MZ", "# coding: cp1252\n"]), st.text(st.characters(exclude_categories=["C"])))
def test_utf8_is_never_taken_for_anything_else(start, text):
    assert decode((start + text).encode()) == start + text


@pytest.mark.parametrize(
    "data",
    [
        b"PK\x03\x04\x00\x00",
        b"a" * 99 + b"\x00",
        b"\xef\xbb\xbfcaf\xe9",
        TEXT.encode("utf-16")[:-1],
    ],
)
def test_what_is_binary_or_damaged_is_refused(data):
    with pytest.raises(InvalidInput, match="not text"):
        decode(data)
