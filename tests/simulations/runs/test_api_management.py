"""What the API does with a run that exists: changing, deleting and repeating it, and looking into it."""

import pytest
from django.contrib.admin.models import LogEntry
from django.urls import reverse
from django.utils import timezone

from simulations.runs.models import Run
from tests.harness.api import Caller, changed, made, refusal
from tests.harness.pages import words
from tests.harness.runs import command_judged_run, finished_run, unfinished_run

pytestmark = pytest.mark.django_db


@pytest.fixture
def analyst():
    return Caller("analyst")


def test_notes_tags_and_the_pin_change_together_or_not_at_all(analyst):
    path = f"/runs/{unfinished_run().pk}"
    analyst("POST", f"{path}/cancel")
    assert "tags" in refusal(analyst("PATCH", path, {"pinned": True, "tags": ["no!"]}), 422)["fields"]
    assert not analyst.get(path)["pinned"]

    changed(analyst, "PATCH", path, {"notes": "Why.", "tags": ["Q3", "a"]})
    state = changed(analyst, "PATCH", path, {"pinned": True})
    assert (state["notes"], state["tags"], state["pinned"]) == ("Why.", ["a", "q3"], True)
    told = LogEntry.objects.order_by("-pk").values_list("change_message", flat=True)[:2]
    assert list(told) == ["Pinned.", "Edited the notes. Tags: a, q3."]

    assert "Unpin it first" in refusal(analyst("DELETE", path), 409)["detail"]
    changed(analyst, "PATCH", path, {"pinned": False})
    assert analyst("DELETE", path).status_code == 204
    assert not Run.objects.exists()


def test_a_run_is_repeated_and_compared(analyst):
    run = unfinished_run(name="Ours")
    path = f"/runs/{run.pk}"
    same, other = (made(analyst, f"{path}/again", body) for body in ({}, {"new_seed": True, "n_users": 9}))
    assert (same["name"], Run.objects.get(pk=same["id"]).config) == ("Ours", run.config)
    assert "n_users" in refusal(analyst("POST", f"{path}/again", {"n_users": 0}), 422)["fields"]

    [group] = analyst.get(f"{path}/comparison?others={same['id']},{other['id']}")["differences"]
    rows = {row["label"]: row["values"] for row in group["rows"]}
    assert rows == {"Users": ["5", "5", "9"], "Seed": ["42", "42", str(other["config"]["seed"])]}
    assert "others" in refusal(analyst("GET", f"{path}/comparison?others=x"), 422)["fields"]


def test_downloads_are_those_of_the_pages(analyst, staff_client):
    run = finished_run(n_rounds=2)
    for file in ("events.csv?user=u1", "events.parquet?policy=linucb-v1", "tables/actions.csv"):
        ours, theirs = analyst("GET", f"/runs/{run.pk}/{file}"), staff_client.get(f"/runs/{run.pk}/{file}")
        assert (ours.getvalue(), ours["Content-Disposition"]) == (
            theirs.getvalue(),
            theirs["Content-Disposition"],
        )
    assert run.sentence in words(analyst("GET", f"/runs/{run.pk}/report.html"))

    refusal(analyst("GET", f"/runs/{run.pk}/tables/chairs.csv"), 404)
    assert "user" in refusal(analyst("GET", f"/runs/{run.pk}/events.csv?user=u99"), 422)["fields"]
    refusal(analyst("GET", f"/runs/{unfinished_run().pk}/report.html"), 409)
    Run.objects.update(events_pruned_at=timezone.now())
    refusal(analyst("GET", f"/runs/{run.pk}/events.csv"), 410)


def test_what_if_gives_the_verdict_of_the_page(analyst, staff_client):
    run = finished_run(n_users=60, n_rounds=5)
    path, persona = f"/runs/{run.pk}/what-if", run.config.persona_names[1]
    own = changed(analyst, "POST", path, {})
    assert own["verdict"]["sentence"] == run.full_sentence

    other = changed(analyst, "POST", path, {"rewards": {"dismiss": -9}, "shares": {persona: 90}})
    page = staff_client.get(reverse("runs:what_if", args=[run.pk], query={"reward_0": -9, "share_1": 90}))
    assert own["verdict"] != other["verdict"] == page.context["verdict"].model_dump(mode="json")

    for body, field in (
        ({"rewards": {"dismis": 1}}, "rewards.dismis"),
        ({"shares": {persona: 101}}, f"shares.{persona}"),
        ({"shares": dict.fromkeys(own["shares"], 0)}, "shares"),
    ):
        assert list(refusal(analyst("POST", path, body), 422)["fields"]) == [field]
    tiny = finished_run(n_users=1, n_rounds=1)
    error = refusal(analyst("POST", f"/runs/{tiny.pk}/what-if", {"shares": {persona: 90}}), 422)
    assert "too few users" in error["fields"]["shares"]


def test_only_a_model_judged_run_has_an_agreement(analyst):
    report = analyst.get(f"/runs/{command_judged_run().pk}/agreement")
    snoozes = [counts[report["actions"].index("snooze")] for _, counts in report["groups"][0]["rows"]]
    assert sum(snoozes) == 2
    refusal(analyst("GET", f"/runs/{finished_run(n_rounds=1).pk}/agreement"), 409)
