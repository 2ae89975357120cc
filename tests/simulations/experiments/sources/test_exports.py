"""Ordinary A/B exports, which have no cells and no propensities."""

import pytest

from oo_admin.errors import InvalidInput
from oo_admin.tables.reader import read_table
from simulations.experiments.core.checks import contradictions
from simulations.experiments.core.settings import Settings
from simulations.experiments.core.state import ExperimentState
from simulations.experiments.sources.mapping import ResultsMapping
from simulations.experiments.sources.results import read_results, treatments_in

EXPORT = """\
,User ID,Test Group,Bought,Channel
0,17,0,False,web
1,18,1,True,app
2,19,1,False,web
3,20,0,True,app
"""


def read(text=EXPORT, earlier=(), **stated):
    mapping = ResultsMapping.checked(
        **{"treatment": "test group", "outcome": "bought", "split": "equal"} | stated
    )
    table = read_table(text.encode())
    plan = ExperimentState.start(Settings(treatments=treatments_in(table, "0", mapping))).plan
    return read_results(table, plan, earlier, mapping)


@pytest.mark.parametrize(("split", "share"), [("Equal", 0.5), ("1=0.25,0=0.75", 0.25), ("0=60%, 1=40%", 0.4)])
def test_an_export_becomes_a_round(split, share):
    results = read(split=split)
    data = results.data

    assert data.visitor_ids.tolist() == ["17", "18", "19", "20"]
    assert data.treatment.tolist() == ["0", "1", "1", "0"]
    assert data.outcome.tolist() == [0, 1, 0, 1]
    assert data.propensities["1"].tolist() == [share] * 4
    assert list(data.covariates) == ["channel"]
    assert results.warnings == ()
    assert read(covariates=[]).data.covariates == {}


def test_an_outcome_named_like_a_cost_needs_its_direction():
    text = EXPORT.replace("Bought", "Churned") + "4,17,0,True,web\n"
    stated = {"outcome": "churned", "repeats": "max"}
    with pytest.raises(InvalidInput, match="'churned' is named like a cost"):
        read(text, **stated)

    assert read(text, **stated, better="higher").data.outcome.tolist() == [1, 1, 0, 1]
    lower = read(text, **stated, better="lower")
    assert lower.data.outcome.tolist() == [-1, -1, 0, -1]
    assert "a lift above 0 is a fall" in lower.warnings[-1]


def test_a_round_that_forgets_that_less_is_better_is_questioned():
    first, second = (
        "\n".join(["id,test group,bought", *(f"{start + n},{n % 2},{n % 3}" for n in range(60))])
        for start in (0, 100)
    )
    earlier = [read(first, better="lower").data]
    assert "opposite sign" in read(second, earlier).warnings[0]
    assert "opposite sign" not in " ".join(read(second, earlier, better="lower").warnings)


def test_empty_outcomes_count_as_zero_only_when_asked():
    text = EXPORT.replace("False", "")
    with pytest.raises(InvalidInput, match=r"Row 2.*--empty-as-zero"):
        read(text)

    results = read(text, empty_as_zero=True)
    assert results.data.outcome.tolist() == [0, 1, 0, 1]
    assert results.warnings == ("Empty outcomes count as 0: 2 of 4 rows.",)


def test_without_ids_each_row_is_a_visitor_and_one_file_cannot_count_twice():
    results = read(visitor="")

    assert results.data.visitor_ids.tolist() == ["row 2", "row 3", "row 4", "row 5"]
    assert "each row counts as one" in results.warnings[0]
    with pytest.raises(InvalidInput, match="The first 4 rows are those of round 1"):
        read(EXPORT + "4,21,0,True,app\n", [results.data], visitor="")


@pytest.mark.parametrize(("repeats", "outcome"), [("first", 0), ("sum", 2), ("max", 1)])
def test_a_visitors_rows_become_one_only_when_asked(repeats, outcome):
    text = EXPORT + "4,17,0,True,app\n5,17,1,True,app\n"
    with pytest.raises(InvalidInput, match=r"Row 6.*in row 2 too.*--repeats"):
        read(text)

    results = read(text, repeats=repeats)
    assert results.data.outcome.tolist() == [outcome, 1, 0, 1]
    assert results.data.treatment[0] == "0"
    assert "several rows: 1, as in row 6" in results.warnings[0]
    assert "more than one treatment: 1, as in row 7" in results.warnings[1]


@pytest.mark.parametrize(
    ("stated", "message"),
    [
        ({"split": None}, "needs its split stated"),
        ({"split": "50/50"}, "Write equal"),
        ({"split": "0=0.5,1=0.4"}, "not 0.9"),
        ({"split": "0=1,1=0"}, "above 0"),
        ({"split": "0=0.5,2=0.5"}, "no treatment '2'"),
        ({"outcome": "bougth"}, "Did you mean 'bought'"),
        ({"covariates": ["BOUGHT"]}, "both the outcome and a covariate"),
        ({"covariates": ["age"]}, "no column 'age'"),
        ({"visitor": "player"}, "no column 'player'"),
    ],
)
def test_a_wrong_mapping_is_refused_with_its_cause(stated, message):
    with pytest.raises(InvalidInput, match=message):
        read(**stated)


def test_counts_are_held_against_the_split():
    text = "id,test group,bought\n" + "".join(f"{n},{int(n < 560)},{n % 2}\n" for n in range(1000))

    [doubt] = contradictions([read(text).data], [])
    assert "'0' went to 440 visitors, where a split that gives it 50.0% expects about 500" in doubt
    assert contradictions([read(text, split="0=45,1=55").data], []) == ()


def test_an_id_saved_as_a_float_is_the_same_visitor():
    with pytest.raises(InvalidInput, match=r"Row 6.*in row 2 too"):
        read(EXPORT + "4,17.0,0,True,app\n")
    with pytest.raises(InvalidInput, match=r"Row 2.*earlier round"):
        read("user id,test group,bought\n17.0,0,1\n21.0,1,0\n", [read().data])
    assert len(read(EXPORT + "4,17.1,0,True,app\n5,17.10,0,True,app\n").data) == 6


def test_a_slip_in_a_treatments_name_is_not_another_treatment():
    text = "id,test group,bought\n" + "".join(f"{n},{n % 2},{n % 3}\n" for n in range(100)) + "100,1.,0\n"
    for split in ("equal", "0=50,1=50"):
        with pytest.raises(InvalidInput, match=r"Row 102, column 'test group', has '1\.'. Too few rows"):
            read(text, split=split)

    assert read(text, split="0=49,1=49,1.=2").data.treatment[-1] == "1."
