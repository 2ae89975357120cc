"""Ways in which a run's pages could mislead."""

import re
from datetime import timedelta

import pytest
from django.db.models import F
from django.urls import reverse

from oo_admin.jobs.execution import execute_here
from oo_admin.jobs.models import Job
from oo_admin.jobs.services import cancel_job, retry_job
from simulations.runs.models import Run, StoredResult
from tests.harness.pages import charts, csv_rows, opened, words
from tests.harness.runs import finished_run, unfinished_run
from tests.harness.scenarios import scenario_with

pytestmark = pytest.mark.django_db


def test_the_download_menu_keeps_the_filters_of_the_events(staff_client):
    run = finished_run()
    page = staff_client.get(reverse("runs:events", args=[run.pk]), {"user": "u1"})
    link = re.search(r'href="([^"]*)">Events as CSV', page.text)[1]
    assert {row["user_id"] for row in csv_rows(staff_client.get(link))} == {"u1"}


def test_long_names_stay_short_and_apart_on_a_weight_map(staff_client):
    names = [f"{'Very long name ' * 6}no. {number}" for number in (1, 2)]
    run = finished_run(
        n_users=20, n_rounds=2, scenario=scenario_with(personas=[{"name": each} for each in names])
    )
    figure = charts(staff_client.get(reverse("runs:learning", args=[run.pk])))[
        "Weights by persona of linucb-v1"
    ]
    first, second = figure["layout"]["xaxis"]["ticktext"]
    assert first != second
    assert max(map(len, first.split("<br>"))) <= 14
    assert names[0] in figure["data"][0]["hovertext"][0][0]


def test_an_invalid_policy_shows_no_means(staff_client):
    run = finished_run()
    stored = StoredResult.objects.get()
    stored.summary["policies"][1] |= {"failures": 90, "mean_reward": 0.98765}
    stored.summary["verdict"]["comparisons"][0] |= {"outcome": "invalid", "difference": None}
    stored.save()
    page = staff_client.get(run.get_absolute_url())
    assert "0.988" not in words(page)
    assert words(page).count("Not known") == 1
    for table in ("differences", "personas", "curves", "hours"):
        rows = csv_rows(staff_client.get(re.search(rf'href="([^"]*/{table}.csv)"', page.text)[1]))
        with_means = {row["policy"] for row in rows if row.get("mean_reward") or row.get("mean")}
        assert with_means == {run.config.policy_names[0]}


def test_the_time_that_a_job_lay_cancelled_is_not_time_that_it_took():
    job, hour = unfinished_run(shards_done=1).job, timedelta(hours=1)
    for _ in range(2):
        cancel_job(job, None)
        Job.objects.update(started_at=F("started_at") - hour, finished_at=F("finished_at") - hour)
        retry_job(job, None)
    execute_here(job)
    assert Job.objects.get().duration < hour / 2


def test_an_address_that_only_takes_a_form_is_never_blank(staff_client):
    run = unfinished_run()
    assert staff_client.get(reverse("file_judging:responses", args=[run.pk])).url == run.get_absolute_url()
    assert "only receives a form" in words(staff_client.get(reverse("runs:again", args=[run.pk])))


def test_saving_notes_after_a_conflict_keeps_the_tags_of_a_colleague(staff_client):
    url = reverse("runs:notes", args=[unfinished_run().pk])
    page = staff_client.get(url)
    Run.objects.update(tags="theirs")
    for _ in range(2):
        shown = {"tags": page.context["form"]["tags"].value(), "seen": page.context["seen"]}
        page = staff_client.post(url, shown | {"notes": "Mine", "opened": opened(page)})
    assert Run.objects.values_list("notes", "tags").get() == ("Mine", "theirs")
