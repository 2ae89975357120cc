"""Pages and chores read no more as decisions, users, days, runs and nights pile up.

SQLite counts the steps of its virtual machine. It keeps no statistics, so its plans hold at any size.
"""

import uuid
from datetime import timedelta
from itertools import count

import pytest
from django.db import connection
from django.utils import timezone
from django.utils.module_loading import import_string

from oo_admin.health.checks import CHECKS
from oo_admin.jobs.models import Job, Step
from policies.selectors import version_named
from policies.serving.models import Counted, Decision, History, UserState
from simulations.live.models import DailySums, SilenceAlert
from simulations.nightly.models import Night, Schedule
from simulations.runs.models import EventBatch, Run, Shard
from tests.harness.api import Caller
from tests.harness.runs import finished_run
from tests.harness.serving import ServeCaller, reward_body, score_body
from tests.harness.trials import started

pytestmark = [
    pytest.mark.django_db,
    pytest.mark.skipif(connection.vendor != "sqlite", reason="The benchmark `year` times PostgreSQL."),
]

LONG_AGO = timezone.now() - timedelta(days=500)
PILE = 120
NUMBERS = count()


def steps(action):
    taken = count()
    connection.connection.set_progress_handler(lambda: next(taken) and None, 1)
    try:
        action()
    finally:
        connection.connection.set_progress_handler(None, 1)
    return next(taken)


def growth(actions, pile_up):
    """The actions that take more steps after a second pile, by at least one for every two of its rows."""
    pile_up()
    for action in actions.values():
        action()
    before = {name: steps(action) for name, action in actions.items()}
    pile_up()
    more = {name: steps(action) - before[name] for name, action in actions.items()}
    return {name: extra for name, extra in more.items() if extra >= PILE / 2}


def pile_up_traffic(trial):
    """Ordinary, counted decisions of a former policy and then of the active one, some without a reward."""
    for policy in (version_named("random"), trial.control):
        numbers = [next(NUMBERS) for _ in range(PILE)]
        Decision.objects.bulk_create(
            Decision(
                policy=policy,
                user_id=f"u{n}",
                created_at=LONG_AGO + timedelta(hours=n % 10_000),
                candidates=[{"id": "t"}],
                tip_id="t",
                trial=trial if policy == trial.control else None,
                reward=1 if n % 3 else None,
                counted_by_day=Counted.TIP_AND_REWARD,
                counted_in_trial=Counted.TIP_AND_REWARD,
            )
            for n in numbers
        )
        UserState.objects.bulk_create(UserState(policy=policy, user_id=f"u{n}") for n in numbers)
        History.objects.bulk_create(History(user_id=f"u{n}") for n in numbers)
        DailySums.objects.bulk_create(
            DailySums(
                simulated=False,
                via_active=True,
                policy=policy,
                day=LONG_AGO - timedelta(days=n),
                last_reward_at=LONG_AGO - timedelta(days=n),
            )
            for n in numbers
        )


def pile_up_runs(run, schedule):
    """Each is a night's, and has had its events pruned."""

    def like(row, **changes):
        values = {field.attname: getattr(row, field.attname) for field in row._meta.concrete_fields}
        return type(row)(**values | changes)

    keys = [uuid.uuid4() for _ in range(PILE)]
    Job.objects.bulk_create(
        like(run.job, id=key, finished_at=LONG_AGO, status="done" if n % 2 else "failed")
        for n, key in enumerate(keys)
    )
    Step.objects.bulk_create(Step(job_id=key, index=0, status="done") for key in keys)
    Run.objects.bulk_create(
        like(run, job_id=key, events_pruned_at=LONG_AGO, events_cleared=True) for key in keys
    )
    Shard.objects.bulk_create(Shard(run_id=key, index=0) for key in keys)
    Night.objects.bulk_create(
        Night(
            schedule=schedule,
            run_id=key,
            slot=LONG_AGO - timedelta(days=next(NUMBERS)),
            status="ok",
            closed_at=LONG_AGO,
        )
        for key in keys
    )
    shards = Shard.objects.bulk_create(Shard(run=run, index=100 + next(NUMBERS)) for _ in keys)
    EventBatch.objects.bulk_create(EventBatch(shard=shard) for shard in shards)


def test_lists_live_a_trial_and_the_home_page(staff_client, monkeypatch):
    monkeypatch.setattr("oo_admin.pages.stretches.COUNTED", 5)
    monkeypatch.setattr("oo_admin.pages.long_lists.SEARCHED", 30)
    monkeypatch.setattr("oo_admin.pages.lists.ListPage.per_page", 2)
    trial, api = started(), Caller("viewer")
    of_users = ["", "user_id=ada", "simulated=true", "policy=random", "policy=oracle"]
    rare = ["reward=alone", "reward=undelivered", "fallbacks=true", "note=new_level", "day=2001-01-01"]
    of_log = [
        *of_users,
        *("reward=joined", "reward=waiting", *rare),
        *(f"policy=random&{each}" for each in ("user_id=ada", "simulated=true", *rare)),
        *("user_id=ada&reward=waiting", "day=2001-01-01&reward=waiting"),
    ]
    pages = [
        *(f"/serving/log/?{query}" for query in ("q=nobody", "q=nobody&policy=random", "sort=created_at")),
        *("/serving/users/?q=nobody", "/live/", trial.get_absolute_url(), "/"),
    ]
    routes = [
        *(f"/served-decisions?{each}" for each in of_log),
        *(f"/user-states?{each}" for each in of_users),
    ]
    actions = {path: lambda path=path: staff_client.get(path).context["request"] for path in pages}
    actions |= {path: lambda path=path: api.get(f"{path}&limit=2") for path in routes}

    assert growth(actions, lambda: pile_up_traffic(trial)) == {}


def test_a_score_and_its_reward():
    trial, serve = started(), ServeCaller("analyst")

    def visit():
        serve.post("/active/score", score_body())
        serve.post("/active/reward", reward_body())
        serve.post("/active/reward", reward_body(tip_id="never scored"))

    assert growth({"visit": visit}, lambda: pile_up_traffic(trial)) == {}


def test_the_status_page_its_checks_and_every_chore(staff_client, settings, monkeypatch):
    settings.OO_EVENT_RETENTION_DAYS, settings.OO_DECISION_RETENTION_DAYS = 30, 1000
    # They would run in a thread, on a connection of its own.
    monkeypatch.setattr("oo_admin.health.views.run_checks", list)
    trial, run = started(), finished_run(n_users=2, n_rounds=2)
    schedule = Schedule.objects.create(name="piled", paused=True)
    SilenceAlert.objects.create(minutes=10**7, turned_on_at=timezone.now())
    actions = {name: import_string(name) for name in settings.OO_CHORES}
    actions |= {check.name: check.probe for check in CHECKS if check.name != "workers"}
    actions["status"] = lambda: staff_client.get("/status/").context["failed"]

    assert growth(actions, lambda: (pile_up_traffic(trial), pile_up_runs(run, schedule))) == {}
