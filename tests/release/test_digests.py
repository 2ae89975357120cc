"""The same seed gives each built-in policy the picks and rewards that it had when it was released."""

import hashlib
import json

import pytest

from tests.release.pins import assert_pins_hold
from tests.release.surface.files import result_of

pytestmark = pytest.mark.django_db

POLICIES = ["egreedy-v1", "linucb-v1", "linucb-v2", "oracle", "priority-first", "random", "thompson-v1"]
# Not `dwell_ms`: another processor may round it a millisecond the other way.
FIELDS = ["user_id", "round", "tip_id", "action", "reward"]


@pytest.mark.parametrize("scenario", ["default", "drift", "indifferent"])
def test_picks_and_rewards_are_as_released(scenario, tmp_path):
    flags = f"--scenario={scenario} --seed=42 --n-users=40 --n-rounds=30 --policies {' '.join(POLICIES)}"
    events = result_of(f"simulate {flags}", tmp_path)["events"]

    def digest(policy):
        rows = [[event[field] for field in FIELDS] for event in events if event["policy"] == policy]
        assert len(rows) == 40 * 30
        return hashlib.sha256(json.dumps(rows).encode()).hexdigest()[:16]

    assert_pins_hold(f"digests-{scenario}", [f"{policy} {digest(policy)}" for policy in POLICIES])
