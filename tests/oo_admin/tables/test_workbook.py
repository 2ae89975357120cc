import io
import zipfile
from datetime import datetime

import numpy as np
import pytest

from oo_admin.errors import InvalidInput
from oo_admin.tables.options import ReadOptions
from oo_admin.tables.reader import read_table
from tests.harness.workbooks import workbook

MOMENT = np.datetime64("2026-01-31T09:00")
BOOK = workbook(Old=[["id", "x"], ["a", 1]], New=[["id", "x"], ["b", MOMENT.astype(datetime)]], Empty=[])


def test_a_sheet_is_chosen_by_name():
    assert read_table(BOOK).origin.notes == ("Only the sheet 'Old' was read, not 'New' or 'Empty'.",)
    assert read_table(BOOK, ReadOptions(sheet="new")).verbatim("id") == ["b"]
    with pytest.raises(InvalidInput, match=r"no sheet 'Next'. Its sheets are 'Old', 'New', 'Empty'"):
        read_table(BOOK, ReadOptions(sheet="Next"))
    with pytest.raises(InvalidInput, match="'Empty' has no table"):
        read_table(BOOK, ReadOptions(sheet="Empty"))


def test_a_strict_workbook_is_read():
    strict = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(BOOK)) as ordinary, zipfile.ZipFile(strict, "w") as archive:
        for name in ordinary.namelist():
            part = ordinary.read(name)
            for kind in (b"spreadsheetml", b"officeDocument", b"drawingml"):
                part = part.replace(
                    b"schemas.openxmlformats.org/%b/2006" % kind, b"purl.oclc.org/ooxml/" + kind
                )
            archive.writestr(name, part)
    table = read_table(strict, ReadOptions(sheet="New"))
    assert (table.verbatim("id"), table.times("x")[0]) == (["b"], MOMENT)
