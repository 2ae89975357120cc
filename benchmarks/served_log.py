"""Fills a database with a year of traffic: `python -m benchmarks.served_log DECISIONS USERS HABITS`.

A sample goes through serving itself. The database then copies its rows, with other users and times, in the
order of time and with every index in place. It prints the bytes that a decision takes.
"""

import sys
from datetime import timedelta
from random import Random
from typing import Any

import django
from django.db import connection, transaction
from django.db.models import Count, Max, Q, Sum
from django.db.models.functions import TruncDate
from django.utils import timezone

from benchmarks.served_requests import ANSWERED, HABITS, TRIAL, Habits, reward_body, score_body

# The policy of each part of the year, and where that part ends. The last has a trial.
_PERIODS = (("random", 1 / 2), ("egreedy-v1", 11 / 12), ("egreedy-v1", 1))
_SAMPLE, _SAMPLE_USERS = 400, 40
# One decision in so many is of each rare kind.
_RARE = 200
_YEAR = timedelta(days=365)
_AT_ONCE = 50_000
_PRIME = 2_147_483_647


def fill(n_decisions: int, n_users: int, habits: Habits) -> None:
    """The trial's sums stay those of the sample: they are one row at any size."""
    from policies.serving.models import Decision, History, UserState
    from simulations.trials.models import Participant

    _serve_sample(habits)
    began = (timezone.now() - _YEAR).timestamp()
    with connection.cursor() as cursor:
        cursor.execute("CREATE TEMPORARY TABLE sample AS SELECT * FROM serving_decision")
        cursor.execute("CREATE UNIQUE INDEX sample_by_id ON sample (id)")
        cursor.execute("ANALYZE sample")
        cursor.execute("DELETE FROM serving_decision" if _on_sqlite() else "TRUNCATE serving_decision")
        step, start = _YEAR.total_seconds() / n_decisions, 0
        key = "randomblob(16)" if _on_sqlite() else "decode(md5(n::text), 'hex')"
        for period, (_, end) in enumerate(_PERIODS):
            changes = {
                "user_id": _user(f"(n * n % {_PRIME} * 48271 + n) % {_PRIME} % {n_users}"),
                "created_at": _time(f"{began} + n * {step}"),
                "rewarded_at": f"CASE WHEN reward IS NOT NULL THEN {_time(f'{began} + n * {step} + 1')} END",
                "history_position": f"CASE WHEN reward IS NOT NULL THEN 1 + n / {n_users} END",
                "reward_key": f"CASE WHEN reward_key IS NOT NULL THEN {key} END",
            }
            source = f"sample ON id = {1 + period * _SAMPLE} + n % {_SAMPLE}"
            stop = round(end * n_decisions)
            for first in range(start, stop, _AT_ONCE):
                _copy(Decision, range(first, min(stop, first + _AT_ONCE)), source, changes)
            start = stop
    for model in (History, UserState, Participant):
        rows = model._default_manager.filter(user_id="first-0")
        changes = {"user_id": _user("n")}
        if model is not Participant:
            changes["updated_at"] = _time(f"{began + _YEAR.total_seconds()} - n * {step} - id")
        keys = ", ".join(str(pk) for pk in rows.values_list("pk", flat=True))
        _copy(model, range(n_users), f"{model._meta.db_table} ON id IN ({keys})", changes)
    _sum_by_day()
    if not _on_sqlite():
        # As autovacuum would have done by now.
        connection.cursor().execute("VACUUM ANALYZE")


def _serve_sample(habits: Habits) -> None:
    from django.contrib.auth.models import User

    from policies.models import ActivePolicy, PolicyVersion
    from policies.serving.models import Decision, Delivery
    from policies.serving.rewards import reward
    from policies.serving.services import score
    from policies.serving.wire import RewardRequest, ScoreRequest
    from simulations.live.sums import count_some
    from simulations.trials.monitor import watch_trials
    from simulations.trials.services import start_trial

    draw, versions = Random(0), PolicyVersion.objects.in_bulk(field_name="name")
    for name, end in _PERIODS:
        ActivePolicy.objects.update(version=versions[name])
        if end == 1:
            terms: dict[str, Any] = TRIAL | {"reward_wait_seconds": 60}
            start_trial(versions[terms.pop("challenger")], User.objects.create(username="starter"), **terms)
        for n in range(_SAMPLE):
            user = f"first-{n % _SAMPLE_USERS}"
            body, key = score_body(draw, user, habits), f"{name}-{end}-{n}" if habits.keys else ""
            if n % _RARE == 1:
                tip = body["candidates"][0]
                alone = {"features": tip["features"] | {"hour_of_day": 9}}
                reward("active", RewardRequest(**reward_body(draw, user, tip["id"]), **alone), key=key)
                continue
            if n % _RARE == 2:
                body["context"]["too_deep"] = {"to": "be logged"}
            scored = score("active", ScoreRequest(**body))
            if n % _RARE in (3, 4) or draw.random() < ANSWERED:
                reward("active", RewardRequest(**reward_body(draw, user, scored.tip_id)), key=key)
            # As a remote policy's outage leaves them.
            row = Decision.objects.filter(pk=scored.decision_id)
            if n % _RARE == 3:
                row.update(fallback_for=versions["linucb-v1"], failure="No answer in time.")
            if n % _RARE == 4:
                row.update(delivery=Delivery.FAILED, delivery_failure="No answer in time.")
    watch_trials()
    while count_some():
        pass


@transaction.atomic
def _sum_by_day() -> None:
    from policies.serving.models import Decision
    from simulations.live.models import DailySums

    tip = Q(scored=True)
    days = Decision.objects.values("policy_id", day=TruncDate("created_at")).annotate(
        tips=Count("pk", filter=tip),
        answered=Count("reward", filter=tip),
        reward_sum=Sum("reward", filter=tip, default=0),
        done=Count("pk", filter=tip & Q(action="done")),
        snoozed=Count("pk", filter=tip & Q(action="snooze")),
        dismissed=Count("pk", filter=tip & Q(action="dismiss")),
        rewards_without_tip=Count("pk", filter=~tip),
        last_reward_at=Max("rewarded_at"),
    )
    DailySums.objects.all().delete()
    DailySums.objects.bulk_create(DailySums(simulated=False, via_active=True, **day) for day in days)


def _copy(model: Any, numbers: range, source: str, changes: dict[str, str]) -> None:
    """The rows of `source` for each `n` among the `numbers`, with some columns replaced."""
    names = [field.column for field in model._meta.concrete_fields if not field.primary_key]
    connection.cursor().execute(
        f"WITH RECURSIVE numbers (n) AS (SELECT CAST({numbers.start} AS bigint) "
        f"UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < {numbers.stop}) "
        f"INSERT INTO {model._meta.db_table} ({', '.join(names)}) "
        f"SELECT {', '.join(changes.get(name, name) for name in names)} FROM numbers JOIN {source} ORDER BY n"
    )


def _user(number: str) -> str:
    return f"'user-' || (100000 + {number})"


def _time(seconds: str) -> str:
    if _on_sqlite():
        return f"strftime('%Y-%m-%d %H:%M:%f', {seconds}, 'unixepoch') || '001'"
    return f"to_timestamp({seconds})"


def _on_sqlite() -> bool:
    return connection.vendor == "sqlite"


def stored_bytes() -> int:
    """Of the table and its indexes, with the room that their pages leave unused."""
    size = (
        "SELECT sum(pgsize) FROM dbstat WHERE aggregate = TRUE AND name IN "
        "(SELECT name FROM sqlite_schema WHERE tbl_name = 'serving_decision')"
        if _on_sqlite()
        else "SELECT pg_total_relation_size('serving_decision')"
    )
    with connection.cursor() as cursor:
        cursor.execute(size)
        return int(cursor.fetchone()[0])


if __name__ == "__main__":
    django.setup()
    fill(int(sys.argv[1]), int(sys.argv[2]), HABITS[sys.argv[3]])
    print(stored_bytes() / int(sys.argv[1]))
