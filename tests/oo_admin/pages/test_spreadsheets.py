import numpy as np
import pytest

from oo_admin.pages.spreadsheets import csv_response
from tests.harness.pages import csv_rows


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@a", "\t1", "\r1", " =1"])
def test_text_that_looks_like_a_formula_stays_text(text):
    assert csv_rows(csv_response("a", [text], [[text]])) == [{f"'{text}": f"'{text}"}]


def test_numbers_stay_numbers_and_excel_is_told_the_encoding():
    response = csv_response("a", ["é"], [[-1, np.float64(-0.5), np.int64(-2), None, np.nan, 'a;"b']])
    assert response.getvalue().decode() == '\ufeff"é"\n-1,-0.5,-2,"","","a;""b"\n'


def test_a_long_file_comes_in_pieces_and_whole():
    pieces = list(csv_response("a", ["n"], ([n] for n in range(30_000))))
    assert len(pieces) > 1
    assert list(map(int, b"".join(pieces).split()[1:])) == list(range(30_000))


def test_any_text_makes_a_safe_file_name():
    assert csv_response('../A "b"\r\n', [], [])["Content-Disposition"] == 'attachment; filename="a-b.csv"'
