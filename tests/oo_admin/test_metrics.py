from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from simulations.live.sums import count_some
from simulations.nightly.models import Night
from simulations.trials.selectors import result_of
from tests.harness import trials
from tests.harness.metrics import samples
from tests.harness.schedules import small_schedule
from tests.harness.serving import ServeCaller, score_body
from tests.harness.stored_logs import queued_import


def scrape(caller):
    response = caller.client.get("/metrics")
    assert response["Content-Type"].startswith("text/plain; version=0.0.4")
    return samples(response.text)


def test_requests_are_counted_under_labels_that_no_caller_chooses(db):
    serve = ServeCaller("analyst")
    before = scrape(serve)
    serve.post("/active/score", score_body()), serve.post("/score/egreedy", score_body())
    serve("POST", "/reward", "{}"), serve("GET", "/policies/xq7z/stats/xq7z"), serve("GET", "/xq7z")
    after = scrape(serve)
    grown = {key: value - before.get(key, 0) for key, value in after.items() if value != before.get(key, 0)}
    assert {key[1:]: n for key, n in grown.items() if key[0] == "oo_serve_requests_total"} == {
        ("score", "200"): 2,
        ("reward", "422"): 1,
        ("stats", "404"): 1,
        ("other", "404"): 1,
    }
    assert grown["oo_serve_request_duration_seconds_count", "score"] == 2
    assert "xq7z" not in str(after)


def test_jobs_nights_and_trials_are_reported_without_reading_the_log(db):
    name, now = 'a "b"\\\n} 1', timezone.now()
    Night.objects.create(schedule=small_schedule(name), slot=now, status="failed", closed_at=now)
    queued_import()
    trial = trials.started()
    trials.play(trial, 0.01)
    count_some()
    viewer = ServeCaller("viewer")
    with CaptureQueriesContext(connection) as queries:
        found = scrape(viewer)
    assert found["oo_jobs", "log import", "queued"] == found["oo_queue_steps", "queued"] == 1
    assert found["oo_nights", name, "failed"] == found["oo_last_night_status", name, "failed"] == 1
    assert found["oo_last_night_status", name, "ok"] == found["oo_night_overdue", name] == 0
    assert found["oo_trial_difference", "estimate"] == result_of(trial).difference
    assert found["oo_tips_total", "linucb-v1"] == found["oo_trial_tips", "challenger"] > 0
    (of_the_log,) = [query["sql"] for query in queries if "serving_decision" in query["sql"]]
    assert "'waiting'" in of_the_log
