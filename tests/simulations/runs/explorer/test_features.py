import io
from functools import partial

import pyarrow.parquet as pq
import pytest

from simulations.records.event_rows import all_event_rows
from simulations.runs.comparison.differences import differences
from simulations.runs.explorer.story import Story
from simulations.runs.requests import freeze
from simulations.runs.selectors import event_batches, events_of_shard
from simulations.scenarios.shipped import shipped_scenarios
from tests.harness.api import Caller, refusal
from tests.harness.pages import csv_rows, words
from tests.harness.runs import finished_run

pytestmark = pytest.mark.django_db
SIZE = {"n_users": 6, "n_rounds": 8, "policies": ["random", "oracle"]}


def shipped(name):
    return shipped_scenarios()[name].model_dump()


def events_of(run):
    tables = (table for batch in event_batches(run) for table in all_event_rows(run.config, *batch))
    return [row for table in tables for row in table.to_pylist()]


@pytest.fixture
def commute():
    scenario = shipped("commute")
    scenario["features"]["items"] = {"of": "task", "levels": ["=<i>one", "two"]}
    return finished_run(scenario=scenario, **SIZE)


@pytest.fixture
def catalogue():
    return finished_run(scenario="notifications", **SIZE)


def test_events_are_filtered_by_any_feature(commute):
    caller, events = Caller("viewer"), events_of(commute)
    for query, holds in {
        "features.commuting=yes": lambda event: event["features"]["commuting"],
        "features.transport=train": lambda event: event["features"]["transport"] == "train",
        "features.effort=20..60": lambda event: 20 <= event["features"]["effort"] <= 60,
        "features.priority=3..": lambda event: event["priority"] >= 3,
        "features.hour=..11&policy=oracle": lambda event: event["hour"] < 12 and event["policy"] == "oracle",
        "features.commuting=no&features.channel=text": lambda event: (
            not event["features"]["commuting"] and event["features"]["channel"] == "text"
        ),
    }.items():
        expected = [event for event in events if holds(event)]
        assert 0 < len(expected) < len(events)
        assert caller.every_item(f"/runs/{commute.pk}/events?limit=20&{query}") == expected


def test_a_bad_filter_on_a_feature_is_named(commute):
    query = "features.efort=3&features.effort=9..2&features.channel=fax&features.commuting=maybe"
    fields = refusal(Caller("viewer")("GET", f"/runs/{commute.pk}/events?{query}"), 422)["fields"]
    assert "no such feature" in fields["features.efort"]
    assert "a range" in fields["features.effort"]
    assert fields["features.channel"] == "Must be one of call, desk, text."
    assert fields["features.commuting"] == "Must be yes or no."


def test_downloads_carry_the_features_and_follow_the_filter(commute, staff_client):
    get = partial(staff_client.get, data={"features.items": "=<i>one"})
    expected = [event for event in events_of(commute) if event["features"]["items"] == "=<i>one"]
    assert (
        pq.read_table(io.BytesIO(get(f"/runs/{commute.pk}/events.parquet").getvalue())).to_pylist()
        == expected
    )
    rows = csv_rows(get(f"/runs/{commute.pk}/events.csv"))
    assert [float(row["features.effort"]) for row in rows] == [
        each["features"]["effort"] for each in expected
    ]
    assert {row["features.items"] for row in rows} == {"'=<i>one"}


def test_a_story_has_the_values_of_the_events(commute):
    story = Story(commute.config, events_of_shard(commute, 0), 0, 1)
    for event in (event for event in events_of(commute) if event["user_id"] == "u0"):
        told = story.round(event["round"])
        tip = told.decisions[commute.config.policy_names.index(event["policy"])].tip
        assert told.features | tip.features == event["features"]
        assert tip.is_best == (tip == told.best)


def test_pages_show_features_as_text(commute, staff_client):
    for path in ("events/", "users/u0/"):
        response = staff_client.get(f"/runs/{commute.pk}/{path}")
        assert "items: =<i>one" in words(response)
        assert "commuting: no" in words(response)
        assert b"<i>one" not in response.content
    assert "a feature: yes or no, of the moment" in words(staff_client.get(f"/runs/{commute.pk}/"))


def test_a_catalogue_has_no_priorities_anywhere(catalogue, staff_client):
    for path in ("", "events/", "users/", "users/u0/", "learning/"):
        assert "priority" not in words(staff_client.get(f"/runs/{catalogue.pk}/{path}")).lower()
    rows = csv_rows(staff_client.get(f"/runs/{catalogue.pk}/events.csv", {"features.tone": "urgent"}))
    assert "priority" not in rows[0]
    assert {row["features.action"] for row in rows} == {"Deadline warning", "Streak at risk"}


def test_comparing_runs_names_the_feature_that_differs():
    changed = shipped("commute")
    changed["features"]["commuting"]["share"] = 0.5
    changed["personas"][0]["preferences"]["done"]["commuting*effort"] = -1
    found = differences([freeze({"scenario": each, **SIZE}) for each in (shipped("commute"), changed)])
    assert {(group.title, row.label): row.values for group in found for row in group.rows} == {
        ("Feature “commuting”", "Values"): ["yes with a chance of 0.35", "yes with a chance of 0.5"],
        ("Persona “Driver”", "Doing a tip: commuting × effort"): ["−3", "−1"],
    }
