import csv
import io
import json
import re
from pathlib import Path

import numpy as np
import pytest

from oo_admin.errors import InvalidInput
from oo_admin.pages.spreadsheets import csv_chunks
from oo_admin.tables.reader import read_table
from simulations.experiments.core import checks
from simulations.experiments.core.conditions import Condition
from simulations.experiments.core.plan import PlannedSegment
from simulations.experiments.core.settings import Settings
from simulations.experiments.core.state import ExperimentState
from simulations.experiments.sources.assignments import assign_visitors
from simulations.experiments.sources.results import read_results, treatments_in

MANUAL = Path(__file__).parents[4] / "docs" / "experiments.md"
FIRST = ExperimentState.start(Settings(treatments=("current", "big-button"))).plan
RESULTS = """\
visitor_id,cell,treatment,outcome,propensity_current,propensity_big-button,age,home_country
007,control,current,0,0.75,0.25,34,DE
v2,explore,big-button,12.5,0.75,0.25,,FR
v3,explore,current,0,0.75,0.25,51.5,
"""


def segment(share, *conditions):
    return PlannedSegment(rule="", conditions=conditions, shares={"current": 1 - share, "big-button": share})


OLDER = Condition(covariate="age", above=40, empty=False)
LATER = FIRST.model_copy(
    update={
        "cells": {"control": 0.1, "explore": 0.2, "optimized": 0.7},
        "segments": (
            segment(0.9, Condition(covariate="age", at_most=40, empty=True)),
            segment(0.5, OLDER, Condition(covariate="home_country", one_of=("=DE",), empty=False)),
            segment(0.1, OLDER, Condition(covariate="home_country", none_of=("=DE",), empty=True)),
        ),
    }
)
VISITORS = [
    {
        "visitor_id": f"={number}" if number % 2 else f"0{number}",
        "age": None if number % 7 == 0 else number % 80 - 1.5,
        "home_country": ("=DE", "FR", None)[number % 3],
    }
    for number in range(600)
]


def read(text, plan=FIRST, earlier=()):
    return read_results(read_table(text.encode()), plan, earlier)


def as_csv(rows):
    file = io.StringIO()
    writer = csv.DictWriter(file, list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return file.getvalue()


def download(visitors, plan=LATER, earlier=()):
    header, rows = assign_visitors(read_table(as_csv(visitors).encode()), plan, earlier)
    return list(csv.DictReader(io.StringIO(b"".join(csv_chunks(header, rows)).decode("utf-8-sig"))))


def test_a_results_file_becomes_a_round():
    results = read(RESULTS)
    data = results.data

    assert data.visitor_ids.tolist() == ["007", "v2", "v3"]
    assert data.cell.tolist() == ["control", "explore", "explore"]
    assert data.treatment.tolist() == ["current", "big-button", "current"]
    assert data.outcome.tolist() == [0, 12.5, 0]
    assert data.propensities["big-button"].tolist() == [0.25] * 3
    np.testing.assert_array_equal(data.covariates["age"], [34, np.nan, 51.5])
    assert data.covariates["home_country"].tolist() == ["DE", "FR", None]
    assert results.warnings == ()


def test_an_untidy_file_gives_the_same_round():
    untidy = """\
Results of week 1

Visitor ID;Cell;TREATMENT;Outcome;Propensity Current;Propensity Big Button;Home Country;Age
007;Control;Current;0;0,75;0,25;DE;34

v2;EXPLORE; Big Button ;12,5;0,75;0,25;FR;
v3;explore;current;0;0,75;0,25;;51,5
"""
    data = read_results(read_table(untidy.encode("utf-16")), FIRST).data

    assert data.to_bytes() == read(RESULTS).data.to_bytes()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("cell,", "group,", "no column 'cell'"),
        ("v2,explore", "v2,explor", "Row 3, column 'cell', has 'explor'.*Did you mean 'explore'"),
        ("v2,explore", "v2,", "Row 3, column 'cell', is empty"),
        ("explore,big-button", "explore,red", "Row 3, column 'treatment', has 'red'.*current, big-button"),
        ("v3", "007", "Row 4, column 'visitor_id', has '007'. That visitor is in row 2 too"),
        ("12.5", "1e300", "Row 3, column 'outcome', has '1e300'"),
        ("12.5", "", "Row 3, column 'outcome', is empty"),
        ("12.5", "lots", "Row 3, column 'outcome', has 'lots'"),
        ("12.5,0.75,0.25", "12.5,1.25,-0.25", "Row 3, column 'propensity_current', has '1.25'"),
        ("12.5,0.75,0.25", "12.5,1,0", "Row 3, column 'propensity_big-button', has '0'.*above 0"),
        ("12.5,0.75,0.25", "12.5,0.75,0.5", "Row 3, column 'propensity_big-button'.*sum to 1, not 1.25"),
        ("propensity_current", "chance", "no column 'propensity_current'"),
        (",age", ",propensity_red", "'propensity_red' is for none of the treatments"),
    ],
)
def test_a_fault_is_refused_with_its_place(old, new, message):
    with pytest.raises(InvalidInput, match=message):
        read(RESULTS.replace(old, new))


def test_a_visitor_of_an_earlier_round_is_refused_in_results_and_in_lists():
    earlier = [read(RESULTS).data]

    with pytest.raises(InvalidInput, match=r"Row 3, column 'visitor_id', has 'v2'.*earlier round"):
        read(RESULTS.replace("007", "008"), earlier=earlier)
    with pytest.raises(InvalidInput, match=r"Row 3, column 'visitor_id', has 'v3'.*earlier round"):
        download([{"visitor_id": "v4"}, {"visitor_id": "v3"}], FIRST, earlier)


def test_covariates_keep_their_names_between_rounds_and_a_change_is_told():
    second = re.sub(r"(?m)^(007|v\d)", r"x\1", RESULTS).replace("age,home_country", "years,HOMECOUNTRY")
    results = read(second, earlier=[read(RESULTS).data])

    assert list(results.data.covariates) == ["home_country", "years"]
    lost, gained = results.warnings
    assert "'age' is missing" in lost
    assert "had no covariate 'years'" in gained


def test_yes_and_no_stay_categories_after_a_round_with_a_third_answer():
    first = read(RESULTS.replace("DE", "yes").replace("FR", "maybe")).data
    second = re.sub(r"(?m)^(007|v\d)", r"x\1", RESULTS).replace("DE", "yes").replace("FR", "no")

    assert read(second, earlier=[first]).data.covariates["home_country"].tolist() == ["yes", "no", None]


def test_a_numeric_covariate_that_turns_categorical_is_a_warning():
    second = re.sub(r"(?m)^(007|v\d)", r"x\1", RESULTS).replace("51.5", "old")

    [warning] = read(second, earlier=[read(RESULTS).data]).warnings
    assert "'age' was numeric. With 'old'" in warning


def test_categories_that_differ_only_in_case_are_a_warning():
    [warning] = read(RESULTS.replace("FR", "de")).warnings

    assert "'home_country' has 'DE' and 'de'" in warning


def test_counts_that_do_not_fit_the_plan_are_a_warning():
    rows = [row | {"outcome": 0, "cell": "control"} for row in download(VISITORS, FIRST)]
    warnings = " ".join(read(as_csv(rows)).warnings)

    assert "The Control cell has 600 visitors, where the plan expects about 300." in warnings
    assert "of the Control cell's visitors did not get 'current'" in warnings


def test_a_file_names_its_treatments_with_the_control_first():
    table = read_table(RESULTS.replace("propensity_big-button", "PROPENSITY BIG BUTTON").encode())

    assert treatments_in(table, "Big Button") == ("big-button", "current")
    with pytest.raises(InvalidInput, match=r"'curent' is not in the file.*Did you mean 'current'"):
        treatments_in(table, "curent")


def test_assignments_with_an_outcome_added_are_a_results_file():
    rows = download(VISITORS)
    results = read(as_csv([row | {"outcome": number % 11 - 3} for number, row in enumerate(rows)]), LATER)

    assert not any(cell.startswith("=") for row in rows for cell in row.values())
    assert results.warnings == ()
    assert results.data.visitor_ids.tolist() == [each["visitor_id"] for each in VISITORS]
    assert results.data.covariates["home_country"].tolist() == [each["home_country"] for each in VISITORS]
    ages = np.array([each["age"] for each in VISITORS], dtype=float)
    np.testing.assert_array_equal(results.data.covariates["age"], ages)


def test_an_assignment_does_not_depend_on_the_rest_of_the_list():
    assert download(VISITORS[:99:-1]) == download(VISITORS)[:99:-1]


def test_the_manuals_code_gets_the_same_propensities_from_the_plans_json():
    service = {}
    exec(re.search(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1], service)
    plan = json.loads(LATER.model_dump_json())

    for visitor, row in zip(VISITORS, download(VISITORS), strict=True):
        written = {name: float(row[f"propensity_{name}"]) for name in LATER.treatments}
        assert service["propensities"](plan, visitor) == pytest.approx(written)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"age": 30}, "no column 'home_country'"),
        ({"age": "old", "home_country": "FR"}, "Row 2, column 'age', has 'old'"),
        ({"age": 30, "home_country": "FR", "Outcome": 1}, "Remove or rename the column 'Outcome'"),
    ],
)
def test_a_list_that_the_plan_cannot_use_is_refused(change, message):
    with pytest.raises(InvalidInput, match=message):
        download([{"visitor_id": "v1", **change}])


def test_a_list_comes_back_cell_for_cell_and_na_is_a_category():
    sent = [
        {"visitor_id": "01", "region": "NA", "version": "2.10", "member": "yes", "balance": "-1.50"},
        {"visitor_id": "-2", "region": "EU", "version": "2.9", "member": "no", "balance": "NA"},
        {"visitor_id": "3", "region": "", "version": "1e3", "member": "", "balance": "12345678901234567891"},
    ]
    rows = download(sent, FIRST)

    assert [{name: row[name] for name in sent[0]} for row in rows] == sent
    covariates = read(as_csv([row | {"outcome": 1} for row in rows])).data.covariates
    assert covariates["region"].tolist() == ["NA", "EU", None]
    assert np.isnan(covariates["balance"][1])


@pytest.mark.parametrize("label", ["NA", "2.10"])
def test_a_part_of_a_list_meets_its_segment_though_it_shows_one_category(label):
    named = Condition(covariate="region", one_of=(label,), empty=False)
    others = Condition(covariate="region", none_of=(label,), empty=True)
    plan = LATER.model_copy(update={"segments": (segment(1, named), segment(0, others))})

    [row] = download([{"visitor_id": "v1", "region": label}], plan)
    assert float(row["propensity_big-button"]) == pytest.approx(0.8)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("12.5,0.75,0.25", "12.5,0.9,0.1", r"Row 3 has propensities of 0.9/0.1 .* the plan gives 0.75/0.25"),
        ("12.5,0.75,0.25", "12.5,0.9999,0.0001", "Row 3 got a treatment .* as much as 10,000 visitors"),
        ("12.5", "0", "Every outcome is 0"),
    ],
)
def test_what_would_mislead_is_a_warning(old, new, message):
    assert re.search(message, " ".join(read(RESULTS.replace(old, new)).warnings))


def test_ids_that_a_spreadsheet_shortened_are_named_as_the_cause():
    with pytest.raises(InvalidInput, match=r"Row 3.*spreadsheet has shortened"):
        read(re.sub(r"v\d", "1.23456E+15", RESULTS))


def test_covariates_count_towards_the_size_limit(monkeypatch):
    monkeypatch.setattr(checks, "MOST_COVARIATE_VALUES", 5)
    with pytest.raises(InvalidInput, match="3 visitors leave room for 1 covariates, not 2"):
        read(RESULTS)

    monkeypatch.setattr(checks, "MOST_COVARIATE_VALUES", 6000)
    towns = [{"visitor_id": number, "town": f"t{number % 30}"} for number in range(600)]
    data = read(as_csv([row | {"outcome": 0} for row in download(towns, FIRST)])).data
    with pytest.raises(InvalidInput, match="room for 10 covariates, not 20"):
        checks.check_round(ExperimentState.start(Settings(treatments=FIRST.treatments)), [], data)
