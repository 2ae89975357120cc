"""What a team does after an upgrade: it opens what it had stored, and finishes what it had left unfinished.

The same visit is paid to a release, whose answers are kept, and to today's code. So it goes through
addresses, app labels and the harness, and imports nothing of the product.
"""

import csv
import io
import json
import zlib
from datetime import UTC, datetime

import pyarrow.parquet as pq
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.utils import timezone

from tests.harness.live import count_traffic
from tests.harness.pages import csv_rows
from tests.harness.serving import candidate, score_body
from tests.harness.stored_logs import worked

PASSWORD = "only-for-this-test"
ROLES = ("viewer", "analyst", "maintainer", "admin")
# The analyst has sent both before, with this key.
REPEATED = {"Idempotency-Key": "sent before the upgrade"}
RUN_BODY = {"name": "From a script", "n_users": 4, "n_rounds": 3}
REWARD_BODY = {"user_id": "ada", "tip_id": "t2", "reward": 0.5}
# Every stored time is moved back to about this one, so that it is past on any day that the test runs.
WRITTEN_AT = datetime(2025, 1, 15, tzinfo=UTC)
# In the ids of the many users whom a trial needs. They are read in the export, and not one by one.
CROWD = "crowd-"

LISTS = """/ /runs/ /nightly/ /sweeps/ /tuning/ /experiments/ /experiments/calibrations/ /evaluations/ /logs/
    /scenarios/ /promotions/ /policies/ /alerts/ /audit/ /tokens/ /serving/users/ /serving/log/
    /training/ /trials/ /live/ /api/v1/live/alert /api/v1/promotions /api/v1/recipients
    /api/v1/served-decisions/export?format=jsonl /api/v1/served-decisions?user_id=ada""".split()  # noqa: SIM905
_LIVE = "/api/v1/live?start=2024-12-01&end=2025-01-31"

_OF_A_RUN = ("", "result.json", "requests.json", "events.csv", "events.parquet")
# These are slow, and so are not opened for the runs of nights and sweeps.
_TABS = ("notes/", "report.html", "what-if/", "agreement/", "learning/", "users/", "users/u0/", "events/")
# Of these, a record has the ones that the release opened for it.
ADDRESSES = {
    "auth.User": ["/admin/auth/user/{0.pk}/change/"],
    "experiments.Calibration": [
        "/experiments/calibrations/{0.pk}/",
        "/experiments/calibrations/{0.pk}/map.json",
    ],
    "experiments.Experiment": [
        "/experiments/{0.pk}/",
        "/experiments/{0.pk}/rounds/1/",
        "/experiments/{0.pk}/rounds/1/plan.json",
        "/experiments/{0.pk}/rounds/2/plan.json",
    ],
    "logs.LogEvaluation": ["/logs/evaluations/{0.pk}/", "/logs/evaluations/{0.pk}/result.json"],
    "logs.ScenarioFit": ["/logs/fits/{0.pk}/"],
    "logs.StoredLog": ["/logs/{0.pk}/"],
    "nightly.Night": ["/nightly/nights/{0.pk}/"],
    "nightly.Schedule": ["/nightly/{0.pk}/", "/nightly/{0.pk}/edit/"],
    "policies.PolicyVersion": ["/policies/{0.name}/"],
    "promotion.Promotion": ["/promotions/{0.pk}/", "/promotions/{0.pk}/decision.md"],
    "rollouts.Evaluation": ["/evaluations/{0.pk}/"],
    "rollouts.StoredEpisode": ["/evaluations/{0.evaluation_id}/seeds/{0.seed}/"],
    "runs.Run": [
        "/api/v1/runs/{0.pk}",
        "/api/v1/runs/{0.pk}/result?events=false",
        *(f"/runs/{{0.pk}}/{each}" for each in _OF_A_RUN),
    ],
    "scenarios.StoredScenario": [
        "/scenarios/{0.pk}/",
        "/scenarios/{0.pk}/export.json",
        "/api/v1/scenarios/{0.name}",
    ],
    "serving.Decision": ["/serving/log/{0.pk}/"],
    "serving.Trial": ["/trials/{0.pk}/", "/api/v1/trials/{0.pk}"],
    "serving.UserState": ["/serving/users/{0.pk}/", "/serve/policies/{0.policy.name}/stats/{0.user_id}"],
    "sweeps.Sweep": ["/sweeps/{0.pk}/", "/sweeps/{0.pk}/settings.csv"],
    "training.Training": ["/training/{0.pk}/", "/training/{0.pk}/result.json"],
    "tuning.Tuning": ["/tuning/{0.pk}/", "/tuning/{0.pk}/result.json"],
    "uploads.Upload": ["/logs/new/{0.pk}/"],
}
_WORK = ("runs.Run", "sweeps.Sweep", "tuning.Tuning", "logs.StoredLog", "logs.LogEvaluation")
_ACTIVE = ("queued", "running")


def visit(token):
    """What the console answered, by topic. `token` is the analyst's."""
    client = _logged_in("admin", HTTP_AUTHORIZATION=f"Bearer {token}")
    # An unconfirmed upload is offered only for a day.
    _rows("uploads.Upload").update(created_at=timezone.now())
    records = [record for label in ADDRESSES for record in _apart_from_the_crowd(label)]
    return {
        "roles": {name: _rights_of(name) for name in ROLES},
        "pages": _opened(client, [*LISTS, _LIVE]) | _pages_of(client, records),
        "jobs": _finish_jobs(client),
        "trainings": _finish_trainings(client),
        "experiments": {each.name: _next_round(client, each) for each in _rows("experiments.Experiment")},
        "trials": [_go_on_with(client, trial) for trial in _rows("serving.Trial", status="running")],
        "serving": _serve(client),
        "decisions": _decide(client),
    }


def _rows(label, **filters):
    return apps.get_model(label).objects.filter(**filters).order_by("pk")


def _apart_from_the_crowd(label, **filters):
    rows = _rows(label, **filters)
    return (
        rows.exclude(user_id__contains=CROWD) if label in ("serving.Decision", "serving.UserState") else rows
    )


def _logged_in(name, **defaults):
    client = Client(**defaults)
    response = client.post("/login/", {"username": name, "password": PASSWORD})
    assert response.status_code == 302, f"{name} cannot log in."
    return client


def _rights_of(name):
    client = _logged_in(name)
    paths = ("/runs/", "/logs/new/", "/alerts/recipients/new/", "/admin/auth/user/")
    return {path: client.get(path).status_code == 200 for path in paths}


def _pages_of(client, records):
    paths = [each.format(row) for row in records for each in ADDRESSES[row._meta.label]]
    own_runs = [row for row in records if row._meta.label == "runs.Run" and row.job.created_by_id]
    return _opened(client, paths + [f"/runs/{run.pk}/{tab}" for run in own_runs for tab in _TABS])


def _opened(client, paths):
    responses = ((path, client.get(path)) for path in paths)
    return {path: _content(response) for path, response in responses if response.status_code == 200}


def _content(response):
    """A download's data. A page, being mostly wording, only has to open."""
    kind, body = response["Content-Type"].split(";")[0], response.getvalue()
    if kind == "application/json":
        return json.loads(body)
    if body.startswith(b'{"oo_export"'):
        return [json.loads(line) for line in body.splitlines()]
    if kind == "text/csv":
        rows = csv.DictReader(io.StringIO(body.decode("utf-8-sig"), newline=""))
        return [{name: _number_or_text(cell) for name, cell in row.items()} for row in rows]
    if body.startswith(b"PAR1"):
        return pq.read_table(io.BytesIO(body)).to_pydict()
    return kind


def _number_or_text(cell):
    try:
        return float(cell)
    except ValueError:
        return cell


def _post(client, path, body=None, **headers):
    response = client.post(path, body or {}, "application/json", headers=headers)
    assert response.status_code in (200, 201), (path, response.content)
    return response.json()


def _submit(client, path, **fields):
    response = client.post(path, fields)
    assert response.status_code == 302, f"{path} refused the form."
    return response.url


def _finish_jobs(client):
    """Those that were queued, paused at a checkpoint, cancelled or waiting for judgments."""
    unfinished = [
        each for label in _WORK for each in _rows(label, job__status__in=(*_ACTIVE, "cancelled", "waiting"))
    ]
    for run in _rows("runs.Run", job__status="cancelled"):
        _post(client, f"/api/v1/runs/{run.pk}/retry")
    waves = {str(run.pk): _judge(client, run) for run in _rows("runs.Run", job__status="waiting")}
    finished = [worked(_rows(each._meta.label).get(pk=each.pk)) for each in unfinished]
    statuses = {str(each.pk): each.job.status for each in finished}
    return {"waves": waves, "statuses": statuses, "pages": _pages_of(client, finished)}


def _finish_trainings(client):
    """Only what holds however a prior is fitted."""
    queued = [worked(each) for each in _rows("training.Training", job__status__in=_ACTIVE)]
    results = [_content(client.get(f"/training/{each.pk}/result.json")) for each in queued]
    return [{key: each[key] for key in ("policy", "parameters", "n_users", "n_rewards")} for each in results]


def _judge(client, run):
    """Answer each wave that is left, and return their requests."""
    waves = []
    while run.job.status == "waiting":
        waves.append(client.get(f"/runs/{run.pk}/requests.json").json())
        assert waves[-1] not in waves[:-1], "The responses were not applied."
        file = SimpleUploadedFile("responses.json", judgments(waves[-1]))
        _submit(client, f"/runs/{run.pk}/responses/", responses=file)
        run = worked(_rows("runs.Run").get(pk=run.pk))
    return waves


def judgments(requests):
    actions = {1: "dismiss", 2: "snooze"}
    return json.dumps({each["id"]: actions.get(each["priority"], "done") for each in requests}).encode()


def _next_round(client, experiment):
    """Only what holds whatever the model: the earlier reports, the assignments and the counts."""
    index, assignments = experiment.n_rounds, None
    address = f"/experiments/{experiment.pk}/rounds/{index + 1}/"
    if experiment.source == "simulated":
        _submit(client, f"{address}advance/")
    elif experiment.job.status not in _ACTIVE:
        assignments = _assign_and_report(client, address)
    experiment = worked(_rows("experiments.Experiment").get(pk=experiment.pk))
    records = [each.record for each in _rows("experiments.Round", experiment=experiment).order_by("index")]
    assert len(records) == index + 1, experiment.job.error
    report = records[index]["report"]
    return {
        "status": experiment.job.status,
        "counts": [experiment.n_rounds, experiment.n_visitors],
        "earlier": records[:index],
        "assignments": assignments,
        "report": {key: report[key] for key in ("n_visitors", "total_visitors", "served", "plan")},
        "cells": [{key: cell[key] for key in ("cell", "n_visitors", "mean")} for cell in report["cells"]],
        "pages": _opened(client, [address, f"/experiments/{experiment.pk}/"]),
    }


def _assign_and_report(client, address):
    visitors = [{"visitor_id": f"later-{n}", "device": ("phone", "desktop")[n % 2]} for n in range(120)]
    rows = csv_rows(client.post(f"{address}assignments/", {"file": _csv_file(visitors)}))
    results = [row | {"outcome": zlib.crc32(row["visitor_id"].encode()) % 4} for row in rows]
    _submit(client, _submit(client, f"{address}results/", file=_csv_file(results)))
    return [{name: _number_or_text(cell) for name, cell in row.items()} for row in rows]


def _csv_file(rows):
    text = io.StringIO()
    csv.writer(text).writerows([rows[0].keys(), *(row.values() for row in rows)])
    return SimpleUploadedFile("visitors.csv", text.getvalue().encode())


def tips(turn):
    return [
        candidate(
            f"t{n}",
            priority=1 + (n + turn) % 4,
            is_overdue=n == turn % 3,
            task_age_days=1.5 * n,
            effort=10 + 25 * n,
            channel=("call", "text", "desk")[n],
        )
        for n in range(3)
    ]


def request_for(user, candidates, weekday=0):
    context = {"hour_of_day": 9, "day_of_week": weekday, "commuting": True}
    return score_body(user_id=user, candidates=candidates, context=context)


def _go_on_with(client, trial):
    """Count what was left, answer a tip late, and serve users again, who keep their arms and histories."""

    def verdict():
        count_traffic()
        answer = client.get(f"/api/v1/trials/{trial.pk}").json()
        return {key: answer[key] for key in ("status", "outcome", "difference", "interval", "users", "sizes")}

    answers = {"counted": verdict(), "live": client.get(_LIVE).json()}
    late = _rows("serving.Decision", trial=trial, reward=None, user_id__contains=CROWD).first()
    _post(client, "/serve/active/reward", {"user_id": late.user_id, "tip_id": late.tip_id, "reward": 1})
    for user in (f"{CROWD}{number}" for number in range(8)):
        answers[user] = [
            _post(client, "/serve/active/score", request_for(user, tips(1)[:1])),
            _post(client, "/serve/active/reward", {"user_id": user, "tip_id": "t0", "reward": 0.5}),
            client.get(f"/serve/active/stats/{user}").json(),
        ]
    return answers | {"later": verdict()}


def _serve(client):
    """Reward what had no reward, then score and reward everyone again, from what was learnt of them."""
    answers = {"repeated": _post(client, "/serve/reward", REWARD_BODY, **REPEATED)}
    for decision in _apart_from_the_crowd("serving.Decision", reward=None):
        body = {"user_id": decision.user_id, "tip_id": decision.tip_id, "action": "done", "dwell_ms": 40_000}
        base = "/serve/active" if decision.via_active else f"/serve/policies/{decision.policy.name}"
        answers[f"decision {decision.pk}"] = _post(client, f"{base}/reward", body)
    served = _apart_from_the_crowd("serving.Decision", simulated=False).values_list("policy__name", "user_id")
    for policy, user in sorted(set(served)):
        base = f"/serve/policies/{policy}"
        # The others may explore, and in serving no seed decides when.
        candidates = tips(1) if policy == "linucb-v1" else tips(1)[:1]
        score = _post(client, f"{base}/score", request_for(user, candidates))
        reward = _post(client, f"{base}/reward", {"user_id": user, "tip_id": score["tip_id"], "reward": -0.5})
        answers[f"{policy} {user}"] = [score, reward, client.get(f"{base}/stats/{user}").json()]
    return answers


def _decide(client):
    """Adopt what was staged, roll the promotion back, and start a run of the team's policies and scenario."""
    repeated = _post(client, "/api/v1/runs", RUN_BODY, **REPEATED)["id"]
    staged = _rows("tuning.Tuning", standing="staged").earliest("job__created_at")
    _submit(client, f"/tuning/{staged.pk}/adopt/", name="adopted-later")
    active = [_post(client, "/serve/active/score", score_body())["policy"]]
    _submit(client, f"/promotions/{_rows('promotion.Promotion').last().pk}/roll-back/")
    active.append(_post(client, "/serve/active/score", score_body())["policy"])
    body = {"scenario": "urgent", "policies": ["calm", "calm-v2", "adopted-later"], "n_rounds": 6}
    run = worked(_rows("runs.Run").get(pk=_post(client, "/api/v1/runs", body)["id"]))
    result = _content(client.get(f"/api/v1/runs/{run.pk}/result"))
    return {"repeated run": repeated, "active": active, "new run": result}
