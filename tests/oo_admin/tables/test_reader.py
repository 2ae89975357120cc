import gzip
import io

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.json
import pyarrow.parquet
import pytest

from oo_admin.errors import InvalidInput
from oo_admin.tables.options import ReadOptions
from oo_admin.tables.reader import preview_table, read_table

CLEAN = "user_id,city,spend\n007,Köln,1234.5\n012,,0.1\n"
COLUMNS = {"user_id": ["007", "012"], "city": ["Köln", None], "spend": [1234.5, 0.1]}


def parquet(columns):
    pyarrow.parquet.write_table(pa.table(columns), file := io.BytesIO())
    return file.getvalue()


def xlsx(columns):
    book = openpyxl.Workbook()
    for row in [["Report"], list(columns), *zip(*columns.values(), strict=True)]:
        book.active.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


SAME = {
    "utf-16": CLEAN.encode("utf-16"),
    "german": "sep=;\r\nUser ID;CITY;Spend\r\n007;Köln;1.234,5\r\n\r\n012;NA;0,1".encode("cp1252"),
    "titled": 'March\n\n,userId,city,spend\n0,007, Köln ,"1,234.5"\n  \n1,012,,0.1\n'.encode(),
    "spaced": 'user_id, city, spend\n007, "Köln", "1,234.5"\n012, , 0.1\n'.encode(),
    "json": '# log\n{"user_id":"007","city":"Köln","spend":1234.5}\n{"user_id":"012","spend":"0.1"}'.encode(),
    "parquet": parquet(COLUMNS),
    "xlsx": xlsx(COLUMNS),
}


@pytest.mark.parametrize("read", [read_table, preview_table])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("form", SAME)
def test_every_form_gives_the_same_table(form, pack, read):
    table = read(pack(SAME[form]))
    assert len(table.columns) == 3
    assert table.verbatim("user_id") == ["007", "012"]
    assert table.covariate("city").codes.tolist() == [0, -1]
    assert table.numbers("spend").tolist() == [1234.5, 0.1]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"a,b,c\n1,2,3\n\n4,5", "Row 4 has 2 fields, not 3"),
        (b'a,b\n1,"x\n2,y\n', "Row 2 opens a quotation mark"),
        (b"a,b,A\n1,2,3\n", "Columns 1 and 3 have the same name"),
        (b"a,b\n1,2\na,b\n3,4\n", "Row 3.*header is repeated"),
        (b'{"a":1}\n\n{"a":', "Line 3 is not valid JSON"),
        (gzip.compress(b"a\n1\n2\n345", compresslevel=0)[:-9], "cut off after line 3"),
        (gzip.compress(SAME["parquet"])[:-9], "cannot be unpacked"),
        (SAME["parquet"][:-9], "cut off"),
        (SAME["xlsx"][:-99], "cut off"),
        (b"Title\n\na;b;c\n\n1.234;x;y\n", "Row 5, column 'a', has '1.234'.*Set the decimal mark"),
        (b"a;b\n0,5;x\n2,5;x\n0.5;y\n", "Row 4.*other rows have a decimal comma"),
    ],
    ids=range(11),
)
def test_a_bad_file_is_refused_with_its_cause(data, message):
    with pytest.raises(InvalidInput, match=message):
        read_table(data).numbers("a")


@pytest.mark.parametrize("pack", [parquet, xlsx, lambda columns: gzip.compress(str(columns).encode())])
def test_the_limit_holds_for_the_unpacked_size(pack, monkeypatch):
    monkeypatch.setattr("oo_admin.tables.options.MAX_BYTES", 100_000)
    with pytest.raises(InvalidInput, match="Unpacked, the file is over the limit"):
        read_table(pack({"a": ["x" * 1000] * 200}))


def test_another_column_or_an_option_settles_a_number():
    assert read_table(b"a;b\n1.234;0,5\n").numbers("a")[0] == 1234
    assert read_table(b"a;b\n1.234;x\n", ReadOptions(decimal=".")).numbers("a")[0] == 1.234


def test_an_open_date_needs_an_order():
    data = b"a,b\n01/02/2024 2:05 PM,x\n"
    with pytest.raises(InvalidInput, match="Set the date order"):
        read_table(data).times("a")
    assert read_table(data, ReadOptions(date_order="mdy")).times("a")[0] == np.datetime64("2024-01-02T14:05")


def test_floats_come_back_exactly():
    values = (np.random.default_rng(0).normal(size=200) * np.logspace(-30, 30, 200)).tolist()
    assert read_table("\n".join(["a", *map(repr, values)]).encode()).numbers("a").tolist() == values


def test_objects_are_flattened_and_lists_kept():
    table = read_table(b'{"at":{"day":"2024-01-02","ms":1704153600000},"offers":[{"id":"a"}]}\n')
    assert table.verbatim("at.day")[0] == "2024-01-02"
    assert table.times("at.ms")[0] == np.datetime64("2024-01-02")
    assert table.lists("offers").to_pylist() == [[{"id": "a"}]]
    assert read_table(b'a,b\n"[1, 2]",x\n,y\n').lists("a").to_pylist() == [[1, 2], None]


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_every_encoding_and_separator(encoding, ending, separator):
    table = read_table(CLEAN.replace(",", separator).replace("\n", ending).encode(encoding))
    assert table.columns == tuple(COLUMNS)
    assert table.verbatim("city") == ["Köln", ""]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("size", range(400, 420, 4))
def test_a_preview_cuts_no_character_in_two(size, encoding, monkeypatch):
    monkeypatch.setattr("oo_admin.tables.content.TOP_BYTES", size)
    data = ("name\n" + "é😀\n" * 200).encode(encoding)
    assert preview_table(data).verbatim("name")[0] == "é😀"


def test_json_lines_keep_long_ids_dates_and_line_numbers():
    table = read_table(b'{"id":123456789012345678901,"at":"2024-01-02"}\n\n{"id":1,"late":true}\n')
    assert table.verbatim("id") == ["123456789012345678901", "1"]
    assert table.verbatim("at") == ["2024-01-02", ""]
    assert table.booleans("late", default=False).tolist() == [False, True]
    assert table.place(1) == "Line 3"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (b'{"a":1}\n{"a":1,"a":2}\n', "Line 2 has the key 'a' twice"),
        (b'{"a":1}\n[1]\n', "Line 2 is not an object"),
        (b'{"a":1}\n{"a":1}{"a":2}\n', "Line 2 is not valid JSON"),
        (b'[{"a":1}]', "a JSON list"),
        (b"a,b\n1,2\nTotal,2\n", "row of totals"),
        (b"a,b\n$5,2\n", "Row 2, column 'a'.* Remove the currency sign"),
        (b",".join(b"c%d" % at for at in range(2001)) + b"\n" + b"1," * 2000 + b"1", "than 2,000 columns"),
        (b"".join(b'{"c%d":1}\n' % at for at in range(2001)), "than 2,000 columns"),
    ],
    ids=range(9),
)
def test_what_is_no_usable_table_is_refused(data, message):
    with pytest.raises(InvalidInput, match=message):
        read_table(data).numbers("a")


@pytest.mark.parametrize("regular_lines", [0, 10_000])
def test_too_many_keys_are_refused_before_they_take_memory(regular_lines, monkeypatch):
    widths, read_json = [0], pyarrow.json.read_json

    def watched(*arguments):
        widths.append((table := read_json(*arguments)).num_columns)
        return table

    monkeypatch.setattr(pyarrow.json, "read_json", watched)
    with pytest.raises(InvalidInput, match="than 2,000 columns"):
        read_table(b'{"a":1}\n' * regular_lines + b"".join(b'{"c%d":1}\n' % at for at in range(2500)))
    assert max(widths) <= 1


def test_json_lines_may_gain_keys_and_fractions_far_down():
    table = read_table(b'{"a":1,"b":null}\n' * 5_000 + b'{"a":0.5,"b":"x","c":2}\n')
    assert (table.numbers("a")[-1], table.verbatim("b")[-1], table.numbers("c")[-1]) == (0.5, "x", 2)


def test_sparse_json_lines_are_refused_before_their_cells_are_made():
    data = b'{"k0": 1}\n' * 98_100 + "".join(f'{{"k{key}": 1}}\n' for key in range(1_900)).encode()
    with pytest.raises(InvalidInput, match="100,000 rows and 1,900 columns"):
        read_table(data)
