"""The spellings of values that docs/tables.md promises."""

import numpy as np
import pytest

from oo_admin.errors import InvalidInput
from oo_admin.tables.options import ReadOptions
from oo_admin.tables.reader import read_table


def column(*cells, **options):
    return read_table("\n".join(["a\tb", *(f"{cell}\tx" for cell in cells)]).encode(), ReadOptions(**options))


@pytest.mark.parametrize(
    ("written", "number"),
    [
        *((each, 1234.5) for each in ["1234.5", "1,234.5", "1.234,5", "1 234,5"]),
        ("1e-3", 0.001),
        ("(3.5)", -3.5),
        ("25%", 0.25),
    ],
)
def test_numbers(written, number):
    assert column(written).numbers("a").tolist() == [number]


def test_full_width_digits_are_numbers_and_powers_are_not():
    assert column("\uff14\uff12", "\uff0d\uff11\uff0e\uff15", "7").covariate("a").tolist() == [42, -1.5, 7]
    with pytest.raises(InvalidInput, match="not a number"):
        column("\uff12²").numbers("a")


def test_missing_values_and_truth():
    assert column("", "NA", "N/A", "#N/A", "null", "NaN", "None", "-").missing("a").all()
    assert column("NA", "None").ids("a").labels == ("NA", "None")
    assert column("TRUE", "no", "y", "0").booleans("a").tolist() == [True, False, True, False]


@pytest.mark.parametrize(
    "written",
    [
        "2024-01-31T14:05:00Z",
        "2024-01-31 15:05+01:00",
        "20240131T140500",
        "20240131T1505+0100",
        "20240131T140500.000Z",
        "2024/1/31 14:05",
        "31/01/2024 2:05 PM",
        "1/31/24 14:05",
        "31.01.2024, 09:05:00 -0500",
        "31 Jan 2024 14:05",
        "January 31, 2024 2:05 pm",
        "Wed, 31 Jan 2024 14:05:00 GMT",
        "1706709900",
        "1706709900000000000",
    ],
)
def test_times(written):
    assert column(written, "").times("a").astype(str).tolist() == ["2024-01-31T14:05:00.000000", "NaT"]


def test_its_column_or_another_settles_a_date():
    assert column("01/02/2024", "13/02/2024").times("a")[0] == np.datetime64("2024-02-01")
    assert read_table(b"a,b\n01/02/2024,02/13/2024\n").times("a")[0] == np.datetime64("2024-01-02")


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["01/02/2024", "03/04/2024"], "Row 2.*The day or the month could come first"),
        (["13/02/2024", "14/02/2024", "02/15/2024"], "Row 4.*other rows have the day first"),
        (["2024-02-30"], "not a date"),
        (["2024-01-31 25:00"], "not a date"),
        (["20240131T14050"], "Row 2.*'20240131T14050'.*not a date"),
        (["45322"], "not a date"),
    ],
)
def test_a_doubtful_time_is_refused(cells, message):
    with pytest.raises(InvalidInput, match=message):
        column(*cells).times("a")
