"""Makes this folder's database, and records what the first release answers when it is visited.

It imports that release's private modules, so it runs only in a checkout of commit 8a9a097.
Copy `tests/release` into one, and there:

    make install && .venv/bin/python -m tests.release.v1.make

The passwords, tokens and addresses in the database are made up for it.
"""

# Models can be imported only once Django is set up.
# ruff: noqa: E402

import base64
import json
import os
import socket
import sys
from datetime import UTC, datetime, timedelta
from io import StringIO
from pathlib import Path
from unittest import mock

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()

from django.apps import apps
from django.conf import settings
from django.contrib.auth.models import Permission, User
from django.core.management import call_command
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.models import DateTimeField, F
from django.test import Client, override_settings
from django.test.utils import setup_test_environment

from oo_admin.tokens.services import create_token
from policies import services as policies
from policies.selectors import version_named
from policies.serving.models import UserState
from simulations.alerts.services import add_recipient
from simulations.conformance.services import start_check
from simulations.experiments import services as experiments
from simulations.file_judging.services import apply_responses
from simulations.jobs.execution import execute_here
from simulations.jobs.models import Checkpoint, Role
from simulations.jobs.presence import report_presence
from simulations.jobs.services import cancel_job
from simulations.logs import services as logs
from simulations.logs.evaluating.records import Target
from simulations.logs.records import FromServing
from simulations.promotion.services import promote, roll_back
from simulations.runs.models import Run
from simulations.runs.notes import annotate_run, notes_version
from simulations.runs.retention import prune
from simulations.scenarios.services import create_scenario
from simulations.scenarios.validation import parse_scenario
from simulations.tuning import services as tuning
from tests.harness import experiments as small
from tests.harness import stored_logs
from tests.harness.access import staff_member
from tests.harness.evaluations import finished_evaluation
from tests.harness.model_servers import PROSE, OpenAIServer, in_turn
from tests.harness.policies import rules_of, spec_of
from tests.harness.policy_service import PolicyService
from tests.harness.receivers import Webhook
from tests.harness.runs import do_steps, finished_run, unfinished_run
from tests.harness.schedules import small_schedule
from tests.harness.serving import reward_body, score_body
from tests.harness.sweeps import confirmed_sweep, unfinished_sweep
from tests.harness.tunings import finished_tuning, unfinished_tuning, urgent_scenario
from tests.release import snapshot
from tests.release.comparison import ANY
from tests.release.visit import PASSWORD, REPEATED, REWARD_BODY, ROLES, RUN_BODY, judgments, tips, visit

FOLDER = Path(__file__).parent
# Every stored time is moved back to about this one, so that it is past on any day that the test runs.
WRITTEN_AT = datetime(2025, 1, 15, tzinfo=UTC)
# The settings turn these off.
NEVER_WRITTEN = {"axes.AccessAttemptExpiration", "axes.AccessFailureLog", "axes.AccessLog"}
# The fields of answers that hold sentences, whose wording may change. Stored rows are compared whole.
WORDING = {"advice", "notes", "rationale", "sentence", "summary", "warnings"}


def main():
    setup_test_environment()
    call_command("migrate", verbosity=0)
    with mock.patch("socket.gethostname", return_value="console"):
        token = furnish()
    move_into_the_past()
    rows = snapshot.stored_rows()
    empty = {label for label, each in rows.items() if not each}
    assert empty == NEVER_WRITTEN, f"These have no rows: {empty - NEVER_WRITTEN}"
    assert_nothing_of_this_machine(rows)
    database = {"migrations": MigrationLoader(connection).graph.leaf_nodes(), "token": token, "rows": rows}
    snapshot.write(FOLDER / snapshot.DATABASE, database)
    snapshot.write(FOLDER / snapshot.EXPECTED, lasting(answers(database), answers(database)))


def furnish():
    """Returns the analyst's token."""
    users = add_users()
    analyst, maintainer = users["analyst"], users["maintainer"]
    token = create_token(analyst, "For scripts", analyst)
    client = Client(HTTP_AUTHORIZATION=f"Bearer {token}")
    assert client.post("/login/", {"username": "admin", "password": PASSWORD}).status_code == 302

    create_scenario(parse_scenario(urgent_scenario()), maintainer)
    add_policies(maintainer)
    add_finished_runs(client, analyst)
    add_remote_policy(client, analyst)
    add_nights(maintainer)
    add_tunings(maintainer)
    confirmed_sweep(n_users=20, n_rounds=4, name="Finished sweep")
    finished_evaluation("test $OO_SEED != 1 && echo '[0, 1, 2]'", seeds=(0, 1), label="A script")
    add_promotions(analyst, maintainer)
    add_served_users(client)
    add_logs(client, analyst)
    add_experiments(analyst)
    add_unfinished_jobs(client, analyst)
    report_presence(Role.WORKER)
    return token


def add_users():
    users = {role: staff_member(role) for role in ROLES if role != "admin"}
    users["admin"] = User.objects.create_superuser("admin")
    for user in users.values():
        user.set_password(PASSWORD)
        user.save()
    former = User.objects.create_user("former", is_staff=True, is_active=False)
    former.user_permissions.add(Permission.objects.get(codename="add_run"))
    Client().post("/login/", {"username": "former", "password": "wrong"})
    return users


def add_policies(user):
    calm = policies.register(spec_of("calm"), user)
    playbook = rules_of("from 20:00, avoid overdue tasks", "prefer priority 4")
    policies.with_rules(calm, playbook, user, name="calm-v2")
    policies.set_archived(policies.register(spec_of("shelved"), user), True, user)


def add_finished_runs(client, user):
    finished_run(name="Pruned", user=user, n_rounds=4)
    prune(0)
    started = client.post("/api/v1/runs", RUN_BODY, "application/json", headers=REPEATED)
    run = Run.objects.get(pk=started.json()["id"])
    execute_here(run.job)
    annotate_run(run, user, notes="Für später: “keep”.", tags="launch q3", seen=notes_version(run))
    client.post(f"/runs/{run.pk}/pin/")
    judgment = {"action": "done", "dwell_ms": 45_000, "reason": "It is quick."}
    with OpenAIServer(in_turn(PROSE, judgment)) as server, override_settings(**server.env):
        finished_run(name="Judged by a model", user=user, judge="llm", n_users=3, n_rounds=2)


def add_remote_policy(client, user):
    with PolicyService(token="made-up-credential") as service:
        form = {"url": service.url, "token": service.token, "concurrency": 4, "timeout_seconds": 5}
        assert client.post("/policies/remote/new/", form | {"name": "theirs"}).status_code == 302
        execute_here(start_check(version_named("theirs"), user).job)
        finished_run(name="Remote", user=user, policies=["random", "theirs"], n_users=4, n_rounds=2)


def add_nights(user):
    """Their alerts reach the webhook, and fail for the email address, since email is not set up."""
    with Webhook() as webhook:
        add_recipient(webhook.url, user, "#on-call")
        add_recipient("on-call@example.com", user)
        sizes = {"n_users": 30, "n_rounds": 4, "nights_to_recommend": 1, "ping_url": f"{webhook.url}/ping"}
        small_schedule(scenario="urgent", challengers=["priority-first"], tuned=["calm"], **sizes)
        for days_ago in (2, 1):
            date = datetime.now(UTC).date() - timedelta(days=days_ago)
            call_command("nightly", "run", "--schedule=small", f"--date={date}", stdout=StringIO())


def add_tunings(user):
    tuning.adopt(finished_tuning(), user, "adopted")
    tuning.reject(finished_tuning(seed=3), user, "Too bold.")
    assert finished_tuning(seed=4).standing == "staged"


def add_promotions(analyst, maintainer):
    sizes = {"scenario": "urgent", "n_users": 60, "n_rounds": 4}
    run = finished_run(name="A win", user=analyst, policies=["egreedy-v1", "priority-first"], **sizes)
    roll_back(promote(run, "priority-first", maintainer, replacing="egreedy-v1"), maintainer)
    promote(run, "priority-first", maintainer, replacing="egreedy-v1", reason="It wins clearly.")


def add_served_users(client):
    def post(path, body, **headers):
        response = client.post(f"/serve{path}", body, "application/json", headers=headers)
        assert response.status_code == 200, response.content
        return response.json()

    served = [("linucb-v1", "ada"), ("linucb-v1", "reset"), ("egreedy-v1", "zoë"), ("calm-v2", "ada")]
    for base, user in [*((f"/policies/{name}", user) for name, user in served), ("/active", "ada")]:
        for turn in range(3):
            tip = post(f"{base}/score", score_body(user_id=user, candidates=tips(turn)))["tip_id"]
            if turn < 2:
                post(f"{base}/reward", {"user_id": user, "tip_id": tip, "reward": 1 - 1.25 * turn})
    post("/score", score_body(candidates=tips(0)[2:]))
    post("/reward", REWARD_BODY, **REPEATED)
    post("/reward", reward_body(user_id="never-scored"))
    post("/reward", reward_body(user_id="sim-1"), **{"X-OO-Simulated": "1"})
    assert (
        client.post(f"/serving/users/{UserState.objects.get(user_id='reset').pk}/reset/").status_code == 302
    )


def add_logs(client, user):
    log = stored_logs.imported_tips(n_users=100, n_rounds=5, tasks_per_round=2)
    stored_logs.evaluated(log)
    assert stored_logs.worked(logs.start_fit(log.pk, "fitted", user)).scenario
    stored_logs.worked(logs.take_serving_log(FromServing(policy="linucb-v1"), user))
    logs.start_evaluation(log.pk, Target(kind="policy", policy=version_named("priority-first").spec), user)
    stored_logs.queued_import()
    assert client.post("/logs/new/", {"file": stored_logs.as_file(name="unconfirmed.csv")}).status_code == 302


def add_experiments(user):
    """Each has had one round. The last has the results of its second, which are not fitted yet."""
    simulated = small.simulated_experiment()
    small.worked(experiments.simulate_rounds(simulated.pk, 0, user))
    experiments.override_cells(simulated.pk, 1, {"control": 0.3, "explore": 0.4, "optimized": 0.3}, user)
    real = small.with_a_round(small.real_experiment())
    experiments.apply_calibration(real.pk, 1, small.finished_calibration(metric="revenue"), user)
    pending = small.with_a_round(small.real_experiment(("plain", "bold")))
    experiments.fit_results(pending.pk, 1, small.observed(pending.state().plan), user, "second.csv")


def add_unfinished_jobs(client, user):
    waiting = finished_run(name="Waiting", user=user, judge="file", n_users=4, n_rounds=6, wave_rounds=2)
    requests = client.get(f"/runs/{waiting.pk}/requests.json").json()
    apply_responses(waiting, judgments(requests), user)
    assert stored_logs.worked(Run.objects.get(pk=waiting.pk)).job.is_waiting

    learners = ["linucb-v1", "calm-v2"]
    paused = unfinished_run(
        name="Paused", user=user, policies=learners, n_users=252, n_rounds=4, shards_done=1
    )
    with mock.patch("simulations.runs.work.TURN_SECONDS", -1):
        do_steps(paused, 2)
    cycle = unfinished_tuning(seed=5)
    with mock.patch("simulations.tuning.work.TURN_SECONDS", -1):
        do_steps(cycle, cycle.job.n_steps + 2)
    assert {each.step.job_id for each in Checkpoint.objects.all()} == {waiting.pk, paused.pk, cycle.pk}

    unfinished_run(name="Queued", user=user, n_rounds=4)
    cancel_job(unfinished_run(name="Cancelled", user=user, n_rounds=4, shards_done=1).job, user)
    unfinished_sweep(n_users=20, n_rounds=4, name="Queued sweep")


def move_into_the_past():
    shift = timedelta(days=(datetime.now(UTC) - WRITTEN_AT).days)
    for model in apps.get_models():
        if names := [each.name for each in model._meta.concrete_fields if isinstance(each, DateTimeField)]:
            model._base_manager.update(**{name: F(name) - shift for name in names})


def assert_nothing_of_this_machine(rows):
    blobs = [
        base64.b64decode(columns[field.attname])
        for label, each in rows.items()
        for field in apps.get_model(label)._meta.concrete_fields
        if field.get_internal_type() == "BinaryField"
        for columns in each.values()
    ]
    everything = b"".join([json.dumps(rows).encode(), *blobs])
    for text in (Path.cwd(), settings.OO_HOME, sys.base_prefix + os.sep, f"{socket.gethostname()}:"):
        assert str(text).encode() not in everything, text


def answers(database):
    with snapshot.restored(database):
        return json.loads(json.dumps(visit(database["token"])))


def lasting(first, second, key=""):
    """What two visits agree on, without wording. New ids and times differ, and their fields are printed."""
    if key in WORDING and not isinstance(first, dict):
        return ANY
    if isinstance(first, dict):
        return {name: lasting(value, second[name], name) for name, value in first.items()}
    if isinstance(first, list):
        return [lasting(*pair, key) for pair in zip(first, second, strict=True)]
    if json.dumps(first) == json.dumps(second):
        return first
    print(f"{key} differs between visits, and is not compared: {first}")
    return ANY


if __name__ == "__main__":
    main()
