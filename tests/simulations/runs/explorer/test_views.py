import io
from collections import Counter
from statistics import mean

import pyarrow.parquet as pq
import pytest
from django.utils import timezone

from simulations.runs.explorer import event_files, views
from simulations.runs.explorer.extremes import extremes
from simulations.runs.explorer.table_files import TABLES
from simulations.runs.models import EventBatch
from tests.harness.engine import played
from tests.harness.pages import charts, csv_rows, words
from tests.harness.runs import finished_run, unfinished_run

PAGES = "events/", "users/", "users/u20/", "learning/"


@pytest.fixture
def get(run, staff_client):
    return lambda path, **query: staff_client.get(f"/runs/{run.pk}/{path}", query, follow=True)


def of(events, **fields):
    return [event for event in events if fields.items() <= event.items()]


def test_the_extremes_are_those_of_the_events_without_failed_users(run, events):
    totals = Counter()
    for event in events:
        if event["user_id"] != "u20":
            totals[event["user_id"]] += event["reward"] * {"linucb-v1": -1, "egreedy-v1": 1}.get(
                event["policy"], 0
            )
    gaps = sorted(round(total / 6, 9) for total in totals.values())
    found = extremes(run, 2, None, count=3)
    assert [gap.difference for gap in found.lost + found.won] == pytest.approx(gaps[:3] + gaps[:-4:-1])
    assert all(gap.difference == pytest.approx(totals[gap.user_id] / 6) for gap in found.lost + found.won)
    assert (found.n_lost, found.n_tied, found.n_left_out) == (sum(gap < 0 for gap in gaps), gaps.count(0), 1)
    assert {gap.persona for gap in extremes(run, 1, 0).won} == {run.config.persona_names[0]}


def test_a_story_tells_the_users_events_and_can_keep_to_the_losses(get, events, monkeypatch):
    user = get("users/", policy="egreedy-v1").context["extremes"].lost[0].user_id
    rounds = get(f"users/{user}/", policy="egreedy-v1").context["rounds"]
    told = [(each.tip.age_days, each.action, each.reward) for round_ in rounds for each in round_.decisions]
    assert told == [
        (each["task_age_days"], each["action"], each["reward"])
        for number in range(6)
        for policy in ("linucb-v1", "egreedy-v1", "oracle")
        for each in of(events, user_id=user, round=number, policy=policy)
    ]
    assert all(round_.decisions[2].tip.is_best for round_ in rounds)
    lost = [each for each in rounds if each.decisions[1].reward < each.decisions[0].reward]
    assert get(f"users/{user}/", policy="egreedy-v1", lost="on").context["rounds"] == lost != []
    monkeypatch.setattr(views, "ROUNDS_A_PAGE", 2)
    assert get(f"users/{user}/", policy="egreedy-v1", round=3).context["rounds"] == rounds[2:4]
    assert "None picked failed" in words(get("users/u20/"))


def test_learning_shows_the_mean_weights_and_rewards(run, get, events):
    figures = charts(get("learning/"))
    simulation = played(run.config)
    personas = simulation.world.personas
    shown = [row[0] for row in figures["Weights by persona of linucb-v1"]["data"][0]["z"]]
    assert shown == pytest.approx(simulation.states[0]["weights"][:, personas == personas.min()].mean(axis=1))
    assert "Weights by persona of oracle" not in figures
    assert "<i>" not in str(figures)
    for chart, column in ("Reward by hour", "hour"), ("Reward by weekday", "day_of_week"):
        time = events[0][column]
        rewards = [event["reward"] for event in of(events, policy="linucb-v1", **{column: time})]
        assert figures[chart]["data"][0]["y"][time] == pytest.approx(mean(rewards))


def test_event_files_follow_the_filters_and_only_csv_guards_text(get, events, monkeypatch):
    monkeypatch.setattr(event_files, "_ROWS_AT_ONCE", 50)
    for fields, expected in ({}, events), ({"policy": "oracle", "action": "failed"}, []):
        assert pq.read_table(io.BytesIO(get("events.parquet", **fields).getvalue())).to_pylist() == expected
    rows = csv_rows(get("events.csv", action="dismiss"))
    assert [row["tip_id"] for row in rows] == [event["tip_id"] for event in of(events, action="dismiss")]
    assert {(row["reward"], row["tip_content"], row["persona"][:2]) for row in rows} == {
        ("-1", "'@<i>title", "'=")
    }


def test_every_table_fills_its_columns_and_adds_up_to_the_events(get, events):
    tables = {name: csv_rows(get(f"tables/{name}.csv")) for name in TABLES if name != "memory"}
    for rows in tables.values():
        assert rows
        assert all(None not in (*row, *row.values()) for row in rows)
    total = pytest.approx(sum(event["reward"] for event in of(events, policy="oracle")))
    for name, count, reward in [
        ("actions", "decisions", "reward"),
        ("personas", "tips", "mean_reward"),
        ("hours", "tips", "mean_reward"),
        ("weekdays", "tips", "mean_reward"),
    ]:
        assert (
            sum(int(row[count]) * float(row[reward] or 0) for row in of(tables[name], policy="oracle"))
            == total
        )
    assert sum(6 * float(row["mean_reward"]) for row in of(tables["users"], policy="oracle")) == total
    assert [(row["user_id"], row["failures"]) for row in of(tables["users"], difference="")] == [("u20", "6")]


def test_names_stay_text_and_nonsense_is_answered(get):
    for path in PAGES:
        assert "<i>" not in get(path).text
        for nonsense in "\0", "9" * 30, "-1", "²":
            assert get(path, after=nonsense, page=nonsense).status_code == 200
            assert get(path, before=nonsense, round=nonsense).status_code == 200
            assert get(path, policy=nonsense, persona=nonsense).status_code == 200
    assert "Must be from u0 to u22." in words(get("events.csv", user="u23"))
    assert get("users/u23/").status_code == get("tables/other.csv").status_code == 404


def test_a_pruned_run_says_so_and_keeps_its_users(run, get):
    before = get("users/").context["extremes"]
    run.events_pruned_at = timezone.now()
    run.save()
    EventBatch.objects.all().delete()
    for path in "events/", "users/u0/", "events.parquet":
        assert "The events were pruned" in words(get(path))
    assert get("users/").context["extremes"] == before


def test_a_lone_policy_has_every_page_and_an_unfinished_run_none(staff_client):
    lone, unfinished = finished_run(policies=["random"], n_users=21, n_rounds=1), unfinished_run()
    for path in PAGES:
        assert staff_client.get(f"/runs/{lone.pk}/{path}").status_code == 200
        assert staff_client.get(f"/runs/{unfinished.pk}/{path}").url == unfinished.get_absolute_url()


def test_the_list_of_runs_downloads_with_raw_values(run, staff_client):
    (row,) = csv_rows(staff_client.get("/runs/?format=csv"))
    assert (row["Run"], row["Users"], row["Page"]) == (str(run), "23", run.get_absolute_url())
    assert "Download as CSV" in words(staff_client.get("/runs/"))
