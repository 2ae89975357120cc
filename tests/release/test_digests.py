"""The same seed gives each built-in policy, and each policy's file, the picks and rewards of its release."""

import hashlib
import json

import pytest

from simulations import compare
from tests.release.pins import RELEASES, assert_pins_hold
from tests.release.snapshot import POLICY_FILES

FIRST = ["egreedy-v1", "linucb-v1", "linucb-v2", "oracle", "priority-first", "random", "thompson-v1"]
LATER = ["linucb-forgetful", "linucb-intercept", "linucb-no-repeats"]
POLICIES = dict.fromkeys(["default", "drift", "indifferent", "commute", "backlog"], FIRST + LATER)
POLICIES["notifications"] = ["linucb-actions", "oracle", "random"]
# Not `dwell_ms`: another processor may round it a millisecond the other way.
FIELDS = ["user_id", "round", "tip_id", "action", "reward"]


def digests(policies, **settings):
    """`compare` gives what `simulate` does, and stores nothing."""
    result = compare(policies, seed=42, n_users=40, n_rounds=30, progress=False, **settings)
    rows = {policy: [] for policy in result.summary}
    for policy, *row in zip(*result.events().select(["policy", *FIELDS]).to_pydict().values(), strict=True):
        rows[policy].append(row)
    for policy, each in rows.items():
        assert len(each) == result.summary[policy]["n_pulls"] > 0
        yield f"{policy} {hashlib.sha256(json.dumps(each).encode()).hexdigest()[:16]}"


@pytest.mark.parametrize("scenario", POLICIES)
def test_picks_and_rewards_are_as_released(scenario):
    assert_pins_hold(f"digests-{scenario}", digests(POLICIES[scenario], scenario=scenario))


def test_they_are_as_released_after_a_history():
    assert_pins_hold("digests-history", digests(FIRST[:2] + LATER, scenario="backlog", history_rounds=5))


def test_a_released_policy_file_opens_and_picks_as_it_did():
    files = sorted(RELEASES.glob(f"v*/{POLICY_FILES}/*.json"))
    assert files
    facts = [f"{file.relative_to(RELEASES)}: {next(digests([file], scenario='commute'))}" for file in files]
    assert_pins_hold("digests-policy-files", facts)
