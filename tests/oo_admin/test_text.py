import pytest

from oo_admin.errors import InvalidInput
from oo_admin.text import decode

TEXT = "name = “Zoë’s café”\nprice = 3 €\n"


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_text_reads_the_same_however_it_was_saved(encoding, ending):
    assert decode(TEXT.replace("\n", ending).encode(encoding)) == TEXT


@pytest.mark.parametrize("data", [b"PK\x03\x04\x00\x00", b"\xef\xbb\xbfcaf\xe9", TEXT.encode("utf-16")[:-1]])
def test_what_is_binary_or_damaged_is_refused(data):
    with pytest.raises(InvalidInput, match="not text"):
        decode(data)
