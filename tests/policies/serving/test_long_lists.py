"""The decision log, once it is too long to count or to search whole."""

import pytest

from tests.harness.api import Caller
from tests.harness.live import log
from tests.harness.pages import csv_rows, words


@pytest.fixture(autouse=True)
def _sixty_is_long(db, monkeypatch):
    monkeypatch.setattr("oo_admin.pages.stretches.COUNTED", 30)
    monkeypatch.setattr("oo_admin.pages.long_lists.SEARCHED", 40)
    for n in range(70):
        log(user_id=f"u{n}.", reward=n % 7)


def users(page):
    return [int(row.record.user_id[1:-1]) for row in page.context["table"].page.object_list]


def test_pages_hold_each_row_once_and_the_count_says_when_it_is_not_the_whole(staff_client):
    pages = [staff_client.get(f"/serving/log/?page={number}") for number in (1, 2, 3, 99)]
    assert [user for page in pages[:3] for user in users(page)] == list(range(70))[::-1]
    footers = ("1–25 of more than 30", "26–50 of more than 60", "51–70 of 70", "51–70 of 70")
    for page, footer in zip(pages, footers, strict=True):
        assert footer in words(page)
        assert ('rel="next"' in page.text) == ("more" in footer)
    assert users(staff_client.get("/serving/log/?sort=created_at"))[:2] == [0, 1]
    assert users(staff_client.get("/serving/log/?sort=-reward"))[:2] == [69, 62]


def test_the_api_gives_a_true_count_or_none():
    api = Caller("viewer")
    counts = [api.get(f"/served-decisions?limit=10&offset={offset}")["count"] for offset in (0, 50, 500)]
    assert counts == [None, 70, 70]
    assert len({each["id"] for each in api.every_item("/served-decisions?limit=10")}) == 70
    assert api.get("/served-decisions?q=u3.")["count"] == 1
    assert api.get("/served-decisions?user_id=")["items"] == []


def test_a_search_says_what_it_left_out_and_how_to_reach_that(staff_client):
    recent = staff_client.get("/serving/log/?q=9.")
    assert users(recent) == [69, 59, 49, 39]
    assert "Only the latest 40 were searched" in words(recent)
    for query, found in (("q=9.&everywhere=on", 7), ("user_id=u9.", 1), ("q=9.&user_id=u9.", 1)):
        page = staff_client.get(f"/serving/log/?{query}")
        assert (len(users(page)), "were searched" in page.text) == (found, False)
    assert len(csv_rows(staff_client.get("/serving/log/?q=9.&format=csv"))) == 7


@pytest.mark.parametrize("search", ["u3.", "u3"])
def test_an_export_says_that_it_holds_matches_that_the_search_left_out(staff_client, search):
    assert "Export every match, older ones included" in words(staff_client.get(f"/serving/log/?q={search}"))
    assert "older ones included" not in words(staff_client.get(f"/serving/log/?q={search}&everywhere=1"))
