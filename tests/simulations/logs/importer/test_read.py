import csv
import gzip
import io
import json
from dataclasses import asdict, replace

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from oo_admin.errors import InvalidInput
from oo_admin.tables.reader import preview_table
from simulations.logs.importer import stored
from simulations.logs.importer.guess import guess_mapping
from simulations.logs.importer.log import Categories, Log
from simulations.logs.importer.mapping import ColumnMapping
from simulations.logs.importer.read import read_log
from tests.harness.logs import engine_log, log_rows

TIP = {"priority": 2, "is_overdue": False, "task_age_days": 1.5}
ROW = {
    "user_id": "ada",
    "time": "2026-01-31 23:30:00",
    "tip_id": "a",
    "action": "done",
    "dwell_ms": 20_000,
    "reward": 1,
    "propensity": 0.5,
    "hour": 9,
    "weekday": 0,
    **TIP,
    "target": 0,
    "candidates": [{"id": "b", **TIP}, {"id": "a", **TIP}],
}


def cells(rows):
    values = ([json.dumps(each) if isinstance(each, list) else each for each in row.values()] for row in rows)
    return [list(rows[0]), *values]


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(cells(rows))
    return text.getvalue().encode()


def as_json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def as_parquet(rows):
    pq.write_table(pa.Table.from_pylist(rows), file := io.BytesIO())
    return file.getvalue()


def as_workbook(rows):
    book = openpyxl.Workbook()
    for row in cells(rows):
        book.active.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def guessed(data):
    return read_log(data, ColumnMapping.checked(**guess_mapping(preview_table(data))))


def assert_same(ours, theirs):
    np.testing.assert_equal(asdict(ours), asdict(theirs))


@pytest.fixture(scope="module")
def log():
    return engine_log("random", n_users=10, n_rounds=6, tasks_per_round=3)


@pytest.fixture(autouse=True)
def _several_parts(monkeypatch):
    monkeypatch.setattr("simulations.logs.importer.candidates._DECISIONS_AT_ONCE", 2)
    monkeypatch.setattr("oo_admin.tables.json_lines._PART_BYTES", 1_000)
    monkeypatch.setattr("oo_admin.tables.lists._BATCH", 2)
    monkeypatch.setattr("oo_admin.tables.parquet._BATCH", 3)


@pytest.mark.parametrize(
    "write",
    [
        as_csv,
        lambda rows: gzip.compress(as_csv(rows, delimiter="\t")),
        as_json_lines,
        as_parquet,
        as_workbook,
    ],
)
def test_every_format_gives_back_the_log_that_was_written(log, write):
    assert_same(guessed(write(log_rows(log))), log)


@pytest.mark.parametrize(
    ("column", "value", "why"),
    [
        ("propensity", 0, "above 0 and at most 1"),
        ("propensity", 1.01, "above 0 and at most 1"),
        ("propensity", None, "above 0 and at most 1"),
        ("propensity", 1e-300, "too small"),
        ("reward", "NaN", "needs a reward"),
        ("reward", "inf", "not a finite number"),
        ("reward", 1e200, "too large"),
        ("action", "opened", "done, snooze or dismiss"),
        ("dwell_ms", None, "needs a dwell time"),
        ("dwell_ms", -1, "negative"),
        ("user_id", None, "needed"),
        ("time", "01/02/2026", "date order"),
        ("hour", 24, "0 to 23"),
        ("weekday", 7, "6 for Sunday"),
        ("priority", 2.5, "1 to 4"),
        ("priority", 3, "another value"),
        ("task_age_days", -1, "0 or more"),
        ("target", 1.5, "from 0 to 1"),
        ("candidates", None, "needs its list"),
        ("candidates", [], "needs its list"),
        ("candidates", '["a"], "b": 1', "not a list"),
        ("candidates", ["a"], "same kind"),
        ("candidates", [{"id": "b", **TIP}], "'a', is not among"),
        ("candidates", [{"id": "a", **TIP}] * 2, "more than once"),
        ("candidates", [{"id": "a", **TIP}, TIP], 'with an "id"'),
        ("candidates", [{"id": "a", **TIP, "priority": 5}], "1 to 4"),
        ("candidates", [{"id": "a", **TIP, "is_overdue": None}], "true or false"),
        ("candidates", [{"id": "a", **TIP, "task_age_days": None}], "needs an age"),
    ],
)
def test_a_bad_value_is_refused_with_its_row_and_column(column, value, why):
    with pytest.raises(InvalidInput, match=f"^Row 5, column '{column}', .*{why}"):
        guessed(as_csv([ROW, ROW, ROW, ROW | {column: value}, ROW]))


@pytest.mark.parametrize(
    ("write", "message"),
    [(as_csv, "Row 4 .*cut off"), (as_json_lines, "Line 3 .*cut off"), (as_parquet, "cut off")],
)
def test_a_file_that_is_cut_off_is_refused(write, message):
    with pytest.raises(InvalidInput, match=message):
        read_log(write([ROW] * 3)[:-20], ColumnMapping.checked(reward="reward"))


def test_an_ambiguous_number_is_named():
    with pytest.raises(InvalidInput, match=r"Row 2, column 'reward', has '1,234'.*decimal mark"):
        guessed(b"item;reward\na;1,234\nb;2\n")


def test_reactions_are_worth_what_the_reward_table_says():
    log = guessed(b"Reaction,Dwell (s)\nDismissed,\nsnooze,3\ndone,14.999\ndone,15\ndone,120.001\nDONE,601\n")
    assert log.reward.tolist() == [-1, 0.1, -0.3, 1, 0.6, 0.3]


def test_candidates_may_be_bare_ids_in_lists_of_any_length():
    rows = [{"item": 7, "click": 1, "candidates": [9, 7]}, {"item": 8, "click": 0, "candidates": [7, 5, 8]}]
    candidates = guessed(as_json_lines(rows)).candidates
    assert candidates.counts.tolist() == [2, 3]
    assert candidates.chosen.tolist() == [1, 2]
    assert candidates.action.tolist() == [-1, 0, 0, -1, 1]
    assert candidates.tips is None


def test_ids_that_look_like_dates_stay_text():
    log = guessed(as_csv([{"item": "2026-01-02", "click": 1, "candidates": ["2026-01-01", "2026-01-02"]}]))
    assert log.candidates.chosen.tolist() == [1]


def test_a_log_may_hold_the_bodies_of_score_requests():
    candidates = [{"id": " cafe\u0301", "content": "Call", "features": TIP}]
    row = {"tip_id": "café", "reward": 1, "context": {"hour_of_day": 7}, "candidates": candidates}
    log = guessed(as_json_lines([row]))
    assert (log.hour.tolist(), log.tip.priority.tolist()) == ([7], [2])


def test_without_columns_of_their_own_the_hour_and_weekday_come_from_the_time_and_that_is_said():
    log = guessed(as_csv([{name: ROW[name] for name in ROW if name not in ("hour", "weekday")}]))
    assert (log.hour.tolist(), log.weekday.tolist()) == ([23], [5])
    assert "UTC" in log.notes[0]


def test_weekdays_may_be_names():
    assert guessed(b"reward,weekday\n1,Mon\n1,sunday\n").weekday.tolist() == [0, 6]


def test_a_stored_log_comes_back_whole_from_small_pieces(log, monkeypatch):
    monkeypatch.setattr(stored, "PIECE_BYTES", 200)
    kind = Categories(np.arange(len(log), dtype=np.int32) % 2 - 1, ("é",))
    context = {"kind": kind, "parts": np.full(len(log), np.nan), "blank": replace(kind, labels=())}
    full = replace(log, context=context, extra={"target": log.propensity}, notes=("A note.",))
    pieces = list(stored.to_pieces(full))
    assert len(pieces) > 40
    assert_same(stored.from_pieces(map(memoryview, pieces)), full)
    with pytest.raises(ValueError, match="missing"):
        stored.from_pieces(pieces[:2] + pieces[3:])


def test_a_later_stored_format_is_not_misread(monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(stored, "FORMAT", 2)
        pieces = list(stored.to_pieces(Log(np.ones(2))))
    with pytest.raises(ValueError, match="format 2"):
        stored.from_pieces(pieces)
