"""Files that can be read, but that would give a wrong answer if they were taken at their word."""

import pytest

from oo_admin.errors import InvalidInput
from oo_admin.tables.names import named_like_a_cost
from simulations.logs.evaluation.evaluate import evaluate
from simulations.logs.evaluation.records import Target
from simulations.logs.importer.mapping import ColumnMapping
from simulations.logs.importer.read import read_log
from simulations.logs.importer.stored import from_pieces, to_pieces

CHOICE = {"action": "item", "propensity": "p"}
# Item a is shown four times in five and costs 1, and b costs nothing: the uniform policy is better.
COSTS = "item,Total Cost,p\n" + ("a,1,0.8\n" * 4 + "b,0,0.2\n") * 80


def read(text, **columns):
    return from_pieces(to_pieces(read_log(text.encode(), ColumnMapping.checked(**columns))))


@pytest.mark.parametrize(
    ("columns", "outcome", "value"),
    [
        ({"cost": "total_cost"}, "better", -0.5),
        ({"reward": "total_cost"}, "unanswerable", 0.5),
        ({"reward": "total_cost", "higher_is_better": True}, "worse", 0.5),
    ],
)
def test_a_cost_never_reverses_the_advice(columns, outcome, value):
    result = evaluate(read(COSTS, **CHOICE, **columns), Target())
    assert (result.outcome, result.estimates["ips"].value) == (outcome, pytest.approx(value))
    assert ("--cost" in result.advice) == (outcome == "unanswerable")


def test_names_like_a_cost():
    assert all(map(named_like_a_cost, ["_label_cost", "LOSS", "logloss", "costUsd", "regret_1"]))
    assert not any(map(named_like_a_cost, ["costume_sales", "neg_cost", "cost saved", "glossary_click"]))
    assert all(map(named_like_a_cost, ["Churned", "bounce_rate", "latency_ms"]))
    assert not any(map(named_like_a_cost, ["not_churned", "crash_free", "revenue_after_refunds", "terror"]))


@pytest.mark.parametrize(("usual", "odd"), [("item1", "ITEM1"), ("item 1", "item_1"), ("7", "7.0")])
def test_two_spellings_of_one_action_are_joined_and_named(usual, odd):
    text = COSTS.replace("a,", f"{usual},").replace(f"{usual},", f"{odd},", 1)
    log = read(text, **CHOICE, cost="total cost")
    result = evaluate(log, Target())
    assert set(log.action.labels) == {usual, "b"}
    assert result.estimates["ips"].value == pytest.approx(-0.5)
    assert f"'{usual}' (319) and '{odd}' (1)" in result.warnings[0]


def test_ids_that_really_differ_by_case_stay_apart():
    log = read(COSTS.replace("b,", "A,"), **CHOICE, cost="total cost")
    assert (log.action.labels, log.warnings) == (("A", "a"), ())


def test_spellings_stay_apart_where_the_log_is_too_short_to_tell():
    log = read("item,r,p\na,1,0.5\nA,1,0.5\nb,0,0.5\nb,0,0.5\n", **CHOICE, reward="r")
    assert len(log.action.labels) == 3
    assert "counted as different actions" in log.warnings[0]


def test_a_candidate_with_another_spelling_is_named():
    with pytest.raises(InvalidInput, match="They have 'a'"):
        read('{"item": "A", "r": 1, "p": 0.5, "of": ["a", "b"]}', **CHOICE, reward="r", candidates="of")


@pytest.mark.parametrize("role", ["user", "action"])
@pytest.mark.parametrize("shortened", ["1.23456E+15", "1,23457e+11", "1234560000000000"])
def test_shortened_ids_are_refused(role, shortened):
    with pytest.raises(InvalidInput, match=r"Row 3, column 'id'.*spreadsheet has shortened"):
        read(f"id;r\n12;1\n{shortened};0\n", reward="r", **{role: "id"})


def test_whole_ids_are_not_taken_for_shortened_ones():
    ids = ["1234560000000000", "1234560000000001", "1e5", "12e345"]
    assert (
        len(read("id,r\n" + "".join(f"{each},1\n" for each in ids), reward="r", user="id").user.labels) == 4
    )


def test_dwell_times_in_seconds_are_not_read_as_milliseconds_in_silence():
    text, columns = "did,dwell\ndone,30\ndone,200\n", {"reaction": "did", "dwell": "dwell"}
    with pytest.raises(InvalidInput, match=r"in seconds.*--dwell-unit"):
        read(text, **columns)
    assert read(text, **columns, dwell_unit="s").reward.tolist() == [1, 0.6]
    named = read(text.replace("dwell", "Dwell (s)"), reaction="did", dwell="Dwell (s)")
    assert named.reward.tolist() == [1, 0.6]
    assert "in seconds?" in read(text, **columns, dwell_unit="ms").warnings[0]
