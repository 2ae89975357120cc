"""The packed decision log: what it holds, how small it is, and the way there from the table before it."""

import hashlib
import json
from datetime import UTC, datetime
from random import Random

import numpy as np
import pytest
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from benchmarks.served_requests import score_body
from policies.algorithms.arrays import pack_arrays
from policies.algorithms.catalog import BUILT_IN
from policies.serving import logged
from policies.serving.models import Decision
from policies.serving.packed_json import pack, unpack
from policies.serving.rewards import reward
from policies.serving.stored_arrays import from_bytes
from policies.serving.wire import RewardRequest
from tests.release import snapshot

BEFORE = ("serving", "0006_memory")
TASK = {"is_overdue": True, "task_age_days": 0.1 + 0.2, "priority": 3}
CANDIDATES = [{"id": "t1", **TASK, "features": {"id": 1, "größe": "😀"}}, {"id": "t2"}]
TIMES = {"hour_of_day": 9, "day_of_week": None}
AS_SCORED = TASK | TIMES | {"features": CANDIDATES[0]["features"], "context": {"steps": 2**53}}


@pytest.mark.parametrize(
    "value",
    [{}, [], {"b": 1, "a": 1.0, "": True}, [-0.0, 5e-324, 1.7e308, 10**30, '\x00\n"😀'], CANDIDATES * 500],
    ids=range(5),
)
def test_any_json_comes_back_to_the_last_digit_and_in_its_order(value):
    assert repr(unpack(pack(value))) == repr(value)


def test_bytes_that_were_once_stored_still_open():
    stored = "83d12586c4186da0676c800a4c505c8f1a3020838191985e7478dbe1f94023953ecc9fd180144825464ab5b100"
    assert unpack(bytes.fromhex(stored)) == CANDIDATES


def test_eight_candidates_take_under_120_bytes(serve):
    serve.post("/active/score", score_body(Random(0), "ada"))
    with connection.cursor() as cursor:
        cursor.execute("SELECT length(candidates) + length(context) FROM serving_decision")
        assert cursor.fetchone()[0] < 120


def test_a_rewards_features_are_stored_only_where_they_differ(serve):
    body = {"user_id": "ada", "candidates": [{"id": "t1", "features": {"urgent": 1}}]}
    for sent in (None, {"urgent": 1}, {"urgent": True}):
        serve.post("/policies/random/score", body)
        serve.post(
            "/policies/random/reward", {"user_id": "ada", "tip_id": "t1", "reward": 1, "features": sent}
        )
    decisions = Decision.objects.order_by("pk")
    assert [each.reward_features is None for each in decisions] == [True, True, False]
    assert repr([logged.rewarded_inputs(each).tasks["t1"]["urgent"] for each in decisions]) == "[1, 1, True]"


@pytest.mark.filterwarnings("ignore:Stored array in format 3.0")
@pytest.mark.parametrize("field", ["plain", "😀"])
def test_arrays_come_back_as_numpy_reads_them(field):
    state = {
        "by column": np.asfortranarray(np.arange(6.0).reshape(2, 3)),
        "one": np.array(True),
        "none": np.zeros((0, 1), np.float32),
        "größe": np.ones(2, [(field, ">i2")]),
    }
    back = from_bytes(pack_arrays(state))
    assert list(back) == list(state)
    for name, array in state.items():
        np.testing.assert_array_equal(back[name], array, strict=True)
        assert back[name].flags.writeable


def test_the_table_before_it_is_copied_whole(django_db_setup, django_db_blocker):
    with django_db_blocker.unblock(), snapshot.restored({"migrations": [BEFORE], "rows": {}}):
        before, erased = stored_before()
        MigrationExecutor(connection).migrate([("serving", "0007_packed_decisions")])

        after = list(Decision.objects.order_by("pk").values())
        rewarded = [logged.rewarded_inputs(each) for each in Decision.objects.order_by("pk")]
        assert [each["reward_features"] is None for each in after[:4]] == [True, False, False, True]
        for old, new, shown in zip(before, after, rewarded, strict=True):
            features = old.pop("reward_features") or AS_SCORED
            assert shown == logged.rewarded_inputs(Decision(tip_id="t1", reward_features=features))
            assert text({name: new[name] for name in old}) == text(old)
        again = reward("active", RewardRequest(user_id="ada", tip_id="t1", reward=0.5), key="7")
        assert (again.repeated, again.decision_id) == (True, before[7]["id"])
        assert Decision.objects.create(policy_id=1, candidates=[]).pk > erased


def text(row):
    """Unlike equality, it tells true from 1."""
    return json.dumps({name: row[name] for name in row.keys() - {"reward_key"}}, sort_keys=True, default=str)


def stored_before():
    """The rows, more than are copied at once, and the key of a later one that was erased."""
    apps = MigrationExecutor(connection).loader.project_state(BEFORE).apps
    definition = BUILT_IN["linucb-v1"].model_dump(mode="json")
    policy = apps.get_model("policies.PolicyVersion").objects.create(pk=1, name="p", definition=definition)
    trial = apps.get_model("serving.Trial").objects.create(
        challenger=policy, control=policy, fallback=policy, share=0.5, reward_wait_seconds=1
    )
    model, at = apps.get_model("serving.Decision"), datetime(2026, 1, 2, 3, 4, 5, 678901, UTC)
    rewarded = [
        AS_SCORED,
        AS_SCORED | {"priority": 1},
        AS_SCORED | {"features": {"id": True, "größe": "😀"}},
        None,
    ]
    unusual = {
        **{"fallback_for": policy, "failure": "Late.", "trial": trial, "in_challenger_arm": True},
        **{"notes": {"new_level": ["a"]}, "memory": {"fatigue": 0.1, "times_shown": {"t1": 2}}},
        **{"came_back": True, "delivery": "failed", "delivery_failure": "Away.", "simulated": True},
        **{"counted_in_trial": 1, "counted_by_day": 2, "scored": False, "dwell_ms": 9, "action": "done"},
    }
    model.objects.bulk_create(
        model(
            **{"policy": policy, "user_id": "ada", "created_at": at, "rewarded_at": at, "hour": 9},
            **{"context": AS_SCORED["context"], "candidates": CANDIDATES, "tip_id": "t1", "reward": 0.5},
            **{"score": n / 7, "propensity": 1 / 3, "latency_ms": 1e-7, "history_position": n},
            reward_features=rewarded[n % 4],
            reward_key=hashlib.sha256(f'["active", "ada", "{n}"]'.encode()).hexdigest() if n % 2 else None,
            **unusual if n % 3 == 0 else {},
        )
        for n in range(200)
    )
    erased = model.objects.latest("pk").pk
    model.objects.filter(pk__in=[erased, erased - 50]).delete()
    return list(model.objects.order_by("pk").values()), erased
