"""Makes this folder's database and policy files, and records what the second release answers to a visit.

It imports that release's private modules, so it runs only at the commit that added those files:

    .venv/bin/python -m tests.release.v2.make

The passwords, tokens, keys and addresses in the database are made up for it.
"""

# Models can be imported only once Django is set up.
# ruff: noqa: E402

import json
import os
import zlib
from datetime import UTC, datetime, timedelta
from io import StringIO
from pathlib import Path
from unittest import mock

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()

from django.contrib.auth.models import Permission, User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.test import Client, override_settings

from oo_admin.jobs.execution import execute_here
from oo_admin.jobs.models import Checkpoint, Job, Role
from oo_admin.jobs.presence import report_presence
from oo_admin.tokens.services import create_token
from policies.serving.models import Decision, History, Trial
from simulations.experiments import services as experiments
from simulations.live.models import Backlog
from simulations.privacy.retention import drop_expired
from simulations.runs.models import Run
from simulations.runs.retention import prune
from simulations.scenarios.shipped import shipped_scenarios
from tests.harness import experiments as small
from tests.harness import stored_logs
from tests.harness.access import staff_member
from tests.harness.evaluations import finished_evaluation
from tests.harness.identity_provider import IdentityProvider
from tests.harness.live import count_traffic
from tests.harness.model_servers import PROSE, OpenAIServer, in_turn
from tests.harness.policy_service import PolicyService, Reply
from tests.harness.receivers import Webhook
from tests.harness.runs import do_steps, finished_run, unfinished_run
from tests.harness.schedules import small_schedule
from tests.harness.serving import reward_body, score_body
from tests.harness.sweeps import confirmed_sweep, unfinished_sweep
from tests.harness.tunings import finished_tuning, unfinished_tuning, urgent_scenario
from tests.harness.workbooks import workbook
from tests.release import making, snapshot
from tests.release.visit import (
    CROWD,
    PASSWORD,
    REPEATED,
    REWARD_BODY,
    ROLES,
    RUN_BODY,
    judgments,
    request_for,
    tips,
)

FOLDER = Path(__file__).parent
COMMUTE = shipped_scenarios()["commute"].model_dump(mode="json")
# Declared features and memory, in terms and in rules.
ATTENTIVE = {
    "name": "attentive",
    "algorithm": "linucb",
    "parameters": {"intercept": 1, "forgetting": 0.02},
    "terms": ["priority", "commuting*effort", "channel=call", "times_shown", "fatigue"],
    "features": COMMUTE["features"],
    "playbook": ["when commuting, avoid tasks where times_shown is at least 2"],
}
TERMS = ["bias", "priority", "overdue"]


class Caller:
    """Calls `/api/v1` and `/serve` with a new token of this user's."""

    def __init__(self, user):
        self.user, self.token = user, create_token(user, "For scripts", user)
        self.client = Client(HTTP_AUTHORIZATION=f"Bearer {self.token}")

    def __call__(self, method, path, body=None, **headers):
        address = path if path.startswith("/serve/") else f"/api/v1{path}"
        data = "" if body is None else json.dumps(body)
        response = self.client.generic(method, address, data, "application/json", headers=headers)
        content = response.getvalue()
        assert response.status_code < 300, (path, content)
        return content and json.loads(content)

    def post(self, path, body=None, **headers):
        return self("POST", path, body or {}, **headers)

    def finish(self, path, body, **headers):
        """Start a job and do it. Returns its id."""
        job = Job.objects.get(pk=self.post(path, body, **headers)["id"])
        execute_here(job)
        job.refresh_from_db()
        assert job.status == "done", (path, job.error)
        return str(job.pk)


def furnish():
    users = add_users()
    analyst, maintainer = Caller(users["analyst"]), Caller(users["maintainer"])
    assert analyst.client.post("/login/", {"username": "admin", "password": PASSWORD}).status_code == 302

    add_scenarios_and_policies(maintainer)
    add_finished_runs(analyst)
    add_trainings(maintainer)
    add_tunings(maintainer)
    confirmed_sweep(n_users=20, n_rounds=4, name="Finished sweep")
    finished_evaluation("test $OO_SEED != 1 && echo '[0, 1, 2]'", seeds=(0, 1), label="A script")
    add_promotions(maintainer)
    add_expired_traffic(analyst)
    add_remote_policy(maintainer)
    add_trials(maintainer)
    add_served_users(analyst, maintainer)
    add_nights(maintainer)
    add_logs(maintainer)
    add_experiments(analyst.user)
    add_unfinished_jobs(analyst)
    report_presence(Role.WORKER)
    # It would take thousands of decisions for the scheduler to write this.
    Backlog.objects.create(pk=1)
    return analyst.token


def add_users():
    users = {role: staff_member(role) for role in ROLES if role != "admin"}
    users["admin"] = User.objects.create_superuser("admin")
    for user in users.values():
        user.set_password(PASSWORD)
        user.save()
    former = User.objects.create_user("former", is_staff=True, is_active=False)
    former.user_permissions.add(Permission.objects.get(codename="add_run"))
    Client().post("/login/", {"username": "former", "password": "wrong"})
    with IdentityProvider() as provider, provider.in_use():
        client = Client()
        assert client.get(provider.authorize(client.get("/login/sso/").url)).status_code == 302
    return users


def add_scenarios_and_policies(api):
    api.post("/scenarios", urgent_scenario())
    # Its users have declared features and a backlog, tire, and leave.
    tiring = {"done": {"times_shown": -1, "commuting*effort": -2}, "quit": {"bias": -4, "fatigue": 3}}
    personas = [each | {"preferences": tiring} for each in COMMUTE["personas"][:2]]
    scenario = COMMUTE | {"personas": personas, "backlog": {"cap": 6}}
    api.post("/scenarios", scenario | {"name": "renamed"})
    api("PUT", "/scenarios/renamed", scenario | {"name": "tiring"})
    calm = {"algorithm": "egreedy", "feature_set": "base", "parameters": {"epsilon": 0.2}}
    for policy in (ATTENTIVE, calm | {"name": "calm"}, calm | {"name": "shelved"}):
        api.post("/policies", policy)
    playbook = ["from 20:00, avoid overdue tasks", "prefer priority 4"]
    api.post("/policies/calm/versions", {"name": "calm-v2", "playbook": playbook})
    api.post("/policies/shelved/archive")


def add_finished_runs(api):
    """A visit opens the slow tabs only of runs that have an owner, so few do."""
    finished_run(name="Pruned", n_rounds=4)
    prune(0)
    run = api.finish("/runs", RUN_BODY, **REPEATED)
    api("PATCH", f"/runs/{run}", {"notes": "Für später: “keep”.", "tags": ["launch", "q3"], "pinned": True})
    sizes = {"n_users": 6, "n_rounds": 4, "history_rounds": 2}
    inline = ATTENTIVE | {"name": "inline"}
    api.finish("/runs", {"name": "Remembering", "scenario": "tiring", "policies": ["random", inline]} | sizes)
    finished_run(name="A catalogue", scenario="notifications", **sizes)
    judgment = {"action": "done", "dwell_ms": 45_000, "reason": "It is quick."}
    with OpenAIServer(in_turn(PROSE, judgment)) as server, override_settings(**server.env):
        finished_run(name="Judged by a model", user=api.user, judge="llm", n_users=3, n_rounds=2)


def add_trainings(api):
    """The last is left queued."""
    run = str(finished_run(name="To train on", policies=["egreedy-v1"], n_users=60, n_rounds=8, seed=1).pk)
    training = api.finish("/trainings", {"name": "trained-v1", "run": run, "terms": TERMS})
    second = api.finish("/trainings", {"name": "trained-v2", "run": run, "parent": "trained-v1"})
    (files := FOLDER / snapshot.POLICY_FILES).mkdir(exist_ok=True)
    for name, path in {
        "exported": "/policies/attentive/export",
        "trained": "/policies/trained-v1/export",
        "training-result": f"/trainings/{second}/result",
    }.items():
        (files / f"{name}.json").write_text(json.dumps(api("GET", path)) + "\n")
    api("DELETE", f"/trainings/{training}")
    api.post("/trainings", {"name": "trained-later", "run": run, "terms": TERMS})


def add_tunings(api):
    api.post(f"/tunings/{finished_tuning().pk}/adopt", {"name": "adopted"})
    api.post(f"/tunings/{finished_tuning(seed=3).pk}/reject", {"reason": "Too bold."})
    assert finished_tuning(seed=4).standing == "staged"


def add_promotions(api):
    sizes = {"scenario": "urgent", "n_users": 60, "n_rounds": 4}
    run = finished_run(name="A win", policies=["egreedy-v1", "priority-first"], **sizes)
    api.post("/promotions", {"policy": "priority-first", "run_id": str(run.pk)})
    api.post("/promotions/rollback")


def serve(api, user, turn, base="/active", answered=True):
    """One tip. Its reward depends on the tip and on the user."""
    headers = {"X-OO-Simulated": "1"} if user.startswith("sim-") else {}
    tip = api.post(f"/serve{base}/score", request_for(user, tips(turn), turn % 7), **headers)["tip_id"]
    action = ("done", "dismiss", "snooze", "done")[zlib.crc32(f"{user} {tip}".encode()) % 4]
    body = {"user_id": user, "tip_id": tip, "action": action, "dwell_ms": 40_000}
    return answered and api.post(f"/serve{base}/reward", body, **headers)


def add_expired_traffic(api):
    """Retention drops these decisions, and leaves what was learnt from them."""
    for user in ("ada", "long-gone"):
        serve(api, user, 0)
    making.move_back(timedelta(days=40), [Decision, History])
    count_traffic()
    serve(api, "ada", 1)
    with override_settings(OO_DECISION_RETENTION_DAYS=30):
        drop_expired()
    assert Decision.objects.count() == 1


def add_remote_policy(api):
    """It is active for a while: one reward is delivered, one waits, and its fallback answers a score."""
    with PolicyService(token="made-up-credential") as service:
        api.post("/remote-policies", {"name": "theirs", "url": service.url, "token": service.token})
        api.finish("/conformance-checks", {"policy": "theirs"})
        finished_run(name="Remote", policies=["random", "theirs"], n_users=4, n_rounds=2)
        api.post("/promotions", {"policy": "theirs", "reason": "To see it serve."})
        assert serve(api, f"{CROWD}remote", 0)["delivery"] == "delivered"
        service.intercept = lambda call: Reply(429) if call.action == "reward" else None
        assert serve(api, f"{CROWD}remote", 1)["delivery"] == "waiting"
        service.intercept = lambda call: Reply(500)
        assert serve(api, f"{CROWD}remote", 2)["policy"] == "egreedy-v1"
        api.post("/promotions/rollback")


def add_trials(api):
    """A practice one that was stopped, one that was promoted, and one that runs with a raised share."""

    def start(challenger, share, **terms):
        terms |= {"challenger": challenger, "share": share, "reward_wait_seconds": 3600, "reason": "To know."}
        trial = api.post("/trials", terms, **{"Idempotency-Key": challenger})["id"]
        # The same split every time, with enough users in each arm.
        Trial.objects.filter(pk=trial).update(salt=challenger)
        return trial

    def play(users, prefix=CROWD, **options):
        for user in users:
            serve(api, f"{prefix}{user}", user, **options)
        count_traffic()

    trial = start("random", 0.5, practice=True)
    play(range(4), f"sim-{CROWD}")
    api.post(f"/trials/{trial}/stop")
    trial = start("linucb-v1", 0.5)
    play(range(6))
    api.post("/promotions", {"policy": "linucb-v1", "trial_id": trial, "reason": "It does no harm."})
    # These rewards lack features that the next challenger reads, so it skips them.
    for user in range(4):
        api.post("/serve/active/reward", reward_body(user_id=f"{CROWD}{user}", tip_id="unscored"))
    trial = start("attentive", 0.45)
    play(range(80))
    api.post(f"/trials/{trial}/share", {"share": 0.5})
    play(range(76, 86))
    play(range(4), answered=False)
    api("PUT", "/live/alert", {"minutes": 60})


def add_served_users(api, maintainer):
    """The scheduler has counted none of these."""
    named = [("linucb-v1", "reset"), ("trained-v1", "zoë"), ("calm-v2", "ada"), ("attentive", "ada")]
    for base, user in [*((f"/policies/{name}", user) for name, user in named), ("/active", "ada")]:
        serve(api, user, 0, base)
        serve(api, user, 1, base, answered=user != "ada")
    # A number out of range, a new level, and a value that the log does not keep.
    odd = [tips(0)[0] | {"features": tips(0)[0]["features"] | {"effort": 900, "channel": "fax", "tags": []}}]
    api.post("/serve/policies/attentive/score", request_for("zoë", odd))
    api.post("/serve/score", score_body(candidates=tips(0)[2:]))
    # A reward whose features are not those of its decision.
    api.post("/serve/active/score", request_for("zoë", tips(0)[1:2]))
    api.post("/serve/active/reward", reward_body(user_id="zoë"))
    api.post("/serve/reward", REWARD_BODY, **REPEATED)
    api.post("/serve/active/reward", reward_body(user_id="never-scored"))
    api.post("/serve/reward", reward_body(user_id="sim-1"), **{"X-OO-Simulated": "1"})
    # The second has a history, which is forgotten too.
    for user in ("reset", f"{CROWD}5"):
        state = api("GET", f"/user-states?user_id={user}")["items"][0]
        maintainer.post(f"/user-states/{state['id']}/reset")


def add_nights(api):
    """They tune and retrain. Their alerts reach the webhook, and fail by email, which is not set up."""
    with Webhook() as webhook:
        api.post("/recipients", {"address": webhook.url, "note": "#on-call"})
        api.post("/recipients", {"address": "on-call@example.com"})
        sizes = {"n_users": 30, "n_rounds": 3, "history_rounds": 1, "nights_to_recommend": 1}
        policies = {"challengers": ["priority-first"], "tuned": ["calm"], "retrained": "trained-v1"}
        small_schedule(scenario="urgent", ping_url=f"{webhook.url}/ping", **sizes, **policies)
        date = datetime.now(UTC).date() - timedelta(days=1)
        call_command("nightly", "run", "--schedule=small", f"--date={date}", stdout=StringIO())


def add_logs(api):
    """The one from serving is rewritten by an erasure."""
    log = stored_logs.imported_tips(n_users=100, n_rounds=5, tasks_per_round=2)
    stored_logs.evaluated(log)
    api.finish(f"/logs/{log.pk}/fits", {"name": "fitted"})
    served = api.finish("/logs/from-serving", {})
    api("DELETE", f"/served-users/{CROWD}50")
    api.post(f"/logs/{served}/evaluations", {"policy": "priority-first"})
    assert stored_logs.imported("item,click,propensity\na,1,7\n").job.status == "failed"
    stored_logs.queued_import()
    book = workbook(notes=[["a", "b"], [1, 2]], clicks=[["item", "click"], ["a", 1]])
    api.client.force_login(User.objects.get(username="admin"))
    form = {"file": SimpleUploadedFile("unconfirmed.xlsx", book), "sheet": "clicks"}
    assert api.client.post("/logs/new/", form).status_code == 302


def add_experiments(user):
    """Each has had one round. The last has the results of its second, which are not fitted yet."""
    simulated = small.simulated_experiment()
    small.worked(experiments.simulate_rounds(simulated.pk, 0, user))
    experiments.override_cells(simulated.pk, 1, {"control": 0.3, "explore": 0.4, "optimized": 0.3}, user)
    real = small.with_a_round(small.real_experiment(outcome_cap=50))
    experiments.apply_calibration(real.pk, 1, small.finished_calibration(metric="revenue"), user)
    pending = small.with_a_round(small.real_experiment(("plain", "bold")))
    experiments.fit_results(pending.pk, 1, small.observed(pending.state().plan), user, "second.csv")


def add_unfinished_jobs(api):
    waiting = finished_run(name="Waiting", judge="file", n_users=4, n_rounds=6, wave_rounds=2)
    api.post(
        f"/runs/{waiting.pk}/responses", json.loads(judgments(api("GET", f"/runs/{waiting.pk}/requests")))
    )
    assert stored_logs.worked(Run.objects.get(pk=waiting.pk)).job.is_waiting

    paused = unfinished_run(name="Paused", policies=["linucb-v1", "calm-v2"], n_users=252, n_rounds=3)
    do_steps(paused, 1)
    sizes = {"scenario": "tiring", "n_users": 8, "n_rounds": 5, "history_rounds": 2}
    policies = ["linucb-no-repeats", "attentive", "trained-v1"]
    in_history, after_history = (
        unfinished_run(name=f"Paused {when} its history", policies=policies, **sizes)
        for when in ("in", "after")
    )
    with mock.patch("simulations.runs.work.TURN_SECONDS", -1):
        for run, turns in ((paused, 2), (in_history, 1), (after_history, 4)):
            do_steps(run, turns)
    cycle = unfinished_tuning(seed=5)
    with mock.patch("simulations.tuning.work.TURN_SECONDS", -1):
        do_steps(cycle, cycle.job.n_steps + 2)
    checkpointed = {each.pk for each in (waiting, paused, in_history, after_history, cycle)}
    assert {each.step.job_id for each in Checkpoint.objects.all()} == checkpointed

    unfinished_run(name="Queued", n_rounds=4)
    api.post(f"/runs/{unfinished_run(name='Cancelled', n_rounds=4).pk}/cancel")
    unfinished_sweep(n_users=20, n_rounds=4, name="Queued sweep")


if __name__ == "__main__":
    making.make(FOLDER, furnish)
