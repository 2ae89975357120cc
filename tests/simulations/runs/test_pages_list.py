from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.harness.pages import words
from tests.harness.runs import finished_run, unfinished_run


def test_the_list_is_searched_filtered_and_sorted(staff_client, admin_user):
    finished_run(name="tie", scenario="indifferent", user=admin_user, n_users=2)
    unfinished_run(name="waiting", policies=["random@a", "oracle"])
    expected = {
        "sort=n_users": ["tie", "waiting"],
        "sort=-started": ["waiting", "tie"],
        "q=ORACLE wait": ["waiting"],
        "status=queued": ["waiting"],
        "outcome=equivalent": ["tie"],
        "scenario=indifferent": ["tie"],
        "policy=random": ["waiting"],
        "policy=linucb-v2": [],
        "mine=on": ["tie"],
        "status=nonsense": [],
    }
    tables = {query: staff_client.get(f"/runs/?{query}").context["table"] for query in expected}
    assert {query: [row.record.name for row in table.rows] for query, table in tables.items()} == expected


def test_only_a_filtered_list_offers_to_clear_its_filters(staff_client):
    unfinished_run()
    assert "Clear" not in words(staff_client.get("/runs/"))
    assert "Clear" in words(staff_client.get("/runs/?mine=on"))


def test_the_list_pages_without_reading_configs_or_a_query_a_row(staff_client, admin_user):
    for _ in range(26):
        unfinished_run(user=admin_user)
    with CaptureQueriesContext(connection) as queries:
        assert "1–25 of 26" in words(staff_client.get("/runs/"))
    # The session, the user, the count, the page, and the choices: of stored and used scenarios, of
    # policy and of tag.
    assert len(queries) <= 8
    assert not [query for query in queries if "frozen_config" in query["sql"]]


def test_a_row_shows_the_size_of_its_run(staff_client):
    unfinished_run(n_users=1200, n_rounds=30)
    assert '<td class="number">1,200</td><td class="number">30</td>' in staff_client.get("/runs/").text


def test_an_empty_list_says_what_to_do(staff_client):
    assert "No runs yet" in words(staff_client.get("/runs/"))


def test_home_shows_the_latest_verdicts(staff_client):
    run = finished_run()
    assert run.sentence in words(home := staff_client.get("/"))
    assert "/progress/" not in home.text
