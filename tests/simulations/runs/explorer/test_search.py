import pytest

from oo_admin.errors import InvalidInput
from simulations.runs.explorer import search
from simulations.runs.explorer.search import EventFilter, find_events


def pages(run, wanted, direction, cursor):
    while True:
        found = find_events(run, wanted, limit=25, **{direction: cursor})
        yield found
        if (cursor := found.next if direction == "after" else found.previous) is None:
            return


@pytest.mark.parametrize(("batches", "tallies"), [(4, 200), (1, 2)])
def test_paging_either_way_finds_what_a_full_scan_does(run, events, monkeypatch, batches, tallies):
    monkeypatch.setattr(search, "MOST_BATCHES", batches)
    monkeypatch.setattr(search, "MOST_TALLIES", tallies)
    persona = events[-1]["persona"]
    for fields in [
        {},
        {"policy": "oracle", "persona": persona},
        {"persona": persona, "round": 5},
        {"action": "done"},
        {"action": "snooze", "round": 0},
        {"action": "failed"},
        {"action": "failed", "policy": "oracle"},
        {"user": "u22", "action": "done"},
        {"user": "u0", "action": "failed"},
    ]:
        expected = [
            event
            for event in events
            if fields.items()
            <= (event | {"user": event["user_id"], "action": event["action"] or "failed"}).items()
        ]
        wanted = EventFilter.parse(run.config, fields)
        forwards = list(pages(run, wanted, "after", None))
        for found in forwards, list(pages(run, wanted, "before", 10**30))[::-1]:
            assert [row for page in found for row in page.rows.to_pylist()] == expected, fields
        assert forwards[0].total == (None if fields.keys() == {"action", "round"} else len(expected))


def test_only_batches_that_can_match_are_read(run, monkeypatch):
    read, real = [], search.events_of_shard
    monkeypatch.setattr(search, "events_of_shard", lambda run, index: read.append(index) or real(run, index))
    for wanted in EventFilter(action="failed"), EventFilter(user=9), EventFilter(action="failed", policy=0):
        find_events(run, wanted)
    assert read == [5, 2]


def test_a_sparse_search_says_how_far_it_got(run, staff_client):
    found = find_events(run, EventFilter(round=0, policy=0))
    assert (len(found.rows), found.total, found.searched) == (16, 23, range(16))
    page = staff_client.get(f"/runs/{run.pk}/events/?round=0&policy=oracle").text
    assert "Searched u0 to u15 of 23 users" in page
    assert "Keep searching" in page


def test_every_bad_field_is_named(run):
    fields = {"policy": "x", "persona": "\0", "user": "u23", "round": "9" * 5000, "action": "Done"}
    with pytest.raises(InvalidInput) as refusal:
        EventFilter.parse(run.config, fields)
    assert refusal.value.problems.keys() == fields.keys()
