"""Backlogs, fatigue and leaving, as a policy and the events show them."""

from collections import Counter, defaultdict
from itertools import pairwise

import numpy as np
import pytest

from simulations import InvalidInput, PerUser, compare
from simulations.engine.tally import tally
from simulations.records.events import NO_TIP, Events
from simulations.scenarios.shipped import shipped_scenarios
from tests.harness.engine import (
    FailingPolicy,
    assert_same_arrays,
    config_of,
    played,
    result_from,
    simulation_of,
)
from tests.harness.memory import ALWAYS, NAGGER, NEVER, TACTFUL, world_of

pytestmark = pytest.mark.django_db

BACKLOG = shipped_scenarios()["backlog"].model_dump(mode="json")
COMMUTE = shipped_scenarios()["commute"].model_dump(mode="json") | {"backlog": True}


def study(policies, world, **fields):
    return compare(policies, scenario=world if isinstance(world, dict) else world.model_dump(), **fields)


def watched(world, pick=0, **fields):
    """For each user, each tip's event with the `context` and the `offered` candidates by id."""
    everyone = []

    class Watcher:
        def __init__(self):
            everyone.append(seen := [])
            self.seen = seen

        def choose(self, context, candidates):
            self.seen.append(
                {"context": context, "offered": {each["id"]: each["features"] for each in candidates}}
            )
            return candidates[pick]["id"]

        def learn(self, context, candidate, reward):
            pass

    rows = defaultdict(list)
    for row in study([PerUser("watcher", Watcher)], world, **fields).events().to_pylist():
        rows[int(row["user_id"][1:])].append(row)
    return [[a | b for a, b in zip(rows[user], seen, strict=True)] for user, seen in enumerate(everyone)]


def test_a_done_task_never_returns_a_snoozed_one_rests_and_a_dismissed_one_stays():
    fared = Counter()
    for tips in watched(COMMUTE, n_users=20, n_rounds=40):
        for index, tip in enumerate(tips):
            fared[tip["action"]] += 1
            later = [each for each in tips[index + 1 :] if tip["tip_id"] in each["offered"]]
            wait = {"done": None, "snooze": 3, "dismiss": 1}[tip["action"]]
            expected = tip["round"] + wait if wait and tip["round"] + wait < 40 else None
            assert (later[0]["round"] if later else None) == expected
    assert min(fared.values()) > 50


def test_a_waiting_task_ages_and_falls_due_but_is_otherwise_the_same():
    fell_due = 0
    for tips in watched(COMMUTE | {"backlog": {"round_hours": 12}}, n_users=20, n_rounds=30):
        for before, after in pairwise(tips):
            for name in before["offered"].keys() & after["offered"].keys():
                was, now = before["offered"][name], after["offered"][name]
                assert now["task_age_days"] == min(
                    was["task_age_days"] + (after["round"] - before["round"]) / 2, 63.5
                )
                assert now["is_overdue"] >= was["is_overdue"]
                assert all(now[key] == was[key] for key in ("priority", "effort", "channel"))
                fell_due += now["is_overdue"] > was["is_overdue"]
            assert (after["day_of_week"] - before["day_of_week"]) % 7 <= (
                after["round"] - before["round"] + 1
            ) // 2
    assert fell_due > 20


def test_tasks_arrive_and_fall_due_at_the_rates_that_the_scenario_states():
    kind = {"titles": ["Task"], "due_after_days": 2, "share_with_due_date": 0.6}
    world = world_of(
        {"done": NEVER, "snooze": NEVER}, backlog={"cap": 64, "round_hours": 24}, tasks=[kind] * 4
    )
    last = [tips[-1]["offered"] for tips in watched(world, n_users=300, n_rounds=6)]
    assert np.mean([len(each) for each in last]) == pytest.approx(32 + 5 * 1.35, abs=0.5)
    for age in (0, 2, 4):
        overdue = [
            task["is_overdue"] for each in last for task in each.values() if task["task_age_days"] == age
        ]
        assert np.mean(overdue) == pytest.approx(0.6 * (1 - 0.5 ** (age / 2)), abs=0.07)


@pytest.mark.parametrize("world", [BACKLOG, COMMUTE])
def test_times_shown_and_fatigue_follow_their_definitions(world):
    most = 0
    for tips in watched(world, n_users=20, n_rounds=30):
        fatigue, shown = 0, Counter()
        for tip in tips:
            assert tip["context"]["fatigue"] == tip["features"]["fatigue"] == pytest.approx(fatigue, abs=1e-9)
            assert all(task["times_shown"] == min(shown[name], 5) for name, task in tip["offered"].items())
            assert tip["features"]["times_shown"] == min(shown[tip["tip_id"]], 5)
            fatigue = 0.9 * fatigue + 0.1 * (tip["action"] == "dismiss")
            shown[tip["tip_id"]] += 1
        most = max(most, *shown.values())
    assert most > 6


def test_the_oracle_s_lead_in_one_round_is_the_regret_of_the_others():
    """After a history both meet the same tired users, so the judge's forecast can be held to its samples."""
    result = study(
        ["random", "oracle"], BACKLOG, n_users=20_000, n_rounds=1, history_rounds=6, keep_events=False
    )
    low, high = result.verdict["comparisons"]["oracle"]["interval"]
    assert abs(result.summary["random"]["regret"] - (low + high) / 2) < high - low
    assert result.summary["oracle"]["regret"] == 0


def test_arrivals_are_the_same_whatever_is_picked():
    first, last = (watched(COMMUTE | {"backlog": {"cap": 64}}, pick, n_users=5) for pick in (0, -1))

    def arrivals(tips):
        return {
            name: (task["priority"], task["effort"]) for tip in tips for name, task in tip["offered"].items()
        }

    assert [tip["tip_id"] for tip in first[0]] != [tip["tip_id"] for tip in last[0]]
    assert list(map(arrivals, first)) == list(map(arrivals, last))


def test_an_empty_backlog_is_no_tip_no_failure_and_no_reward():
    world = world_of({"done": ALWAYS}, backlog={"arrivals_per_day": 0, "cap": 6})
    result = study(["random", "linucb-v1"], world, n_users=10, n_rounds=12)
    own = result.summary["random"]
    assert (own["n_pulls"], own["failures"], own["retention"], result.events().num_rows) == (30, 0, 1, 60)
    assert own["memory"] | {"backlog_age_days": None} == own["memory"]
    assert (own["memory"]["tasks_done"], own["memory"]["share_without_tip"]) == (3, 0.75)
    assert result.verdict["comparisons"]["linucb-v1"]["users"] == 10


def test_by_default_a_backlog_neither_drains_nor_overflows():
    default = shipped_scenarios()["default"].model_dump() | {"backlog": True}
    for own in study(["random", "linucb-v1"], default, n_users=300, n_rounds=100).summary.values():
        assert own["memory"]["share_without_tip"] < 0.06
        assert 6 < own["memory"]["backlog_size"] < 12
        assert own["memory"]["turned_away"] < 0.1 * 45


@pytest.mark.parametrize(
    ("backlog", "history"), [(False, 0), ({"arrivals_per_day": 0.3, "cap": 2}, 0), (True, 10)]
)
def test_a_constant_chance_of_leaving_gives_the_closed_form_under_every_policy(backlog, history):
    chance = 0.04
    world = world_of({"quit": {"bias": np.log(chance / (1 - chance))}}, backlog=backlog)
    result = study(["random", NAGGER, "oracle"], world, n_users=4000, n_rounds=15, history_rounds=history)
    [retention] = {each["retention"] for each in result.summary.values()}
    expected = (1 - chance) ** 15
    assert retention == pytest.approx(
        expected, abs=3.3 * (expected * (1 - expected) / (4000 * 0.96**history)) ** 0.5
    )
    assert result.verdict["comparisons"]["nagger"]["retention"]["difference"] == 0


def test_leaving_is_no_failure_and_no_dismissal_and_ends_the_events():
    world = world_of({"done": ALWAYS, "quit": ALWAYS}, {"done": ALWAYS}, backlog=False)
    result = study(["random"], world, n_users=50, n_rounds=4)
    tips = Counter((row["persona"], row["user_id"]) for row in result.events().to_pylist())
    assert {(persona, n) for (persona, _), n in tips.items()} == {("P0", 1), ("P1", 4)}
    own = result.summary["random"]
    assert (own["failures"], own["action_counts"]["dismiss"], own["n_pulls"]) == (0, 0, tips.total())
    assert own["retention"] == sum(persona == "P1" for persona, _ in tips) / 50


def test_a_history_that_everybody_left_gives_no_verdict():
    result = study(["random", "linucb-v1"], world_of({"quit": ALWAYS}), history_rounds=2)
    assert result.verdict["sentence"].startswith("No user got a tip")
    assert (result.summary["random"]["retention"], result.events().num_rows) == (None, 0)
    assert not result.verdict["comparisons"]["linucb-v1"]["recommended"]


def test_a_history_is_the_start_of_a_longer_run_which_every_policy_inherits():
    whole = played(config_of("egreedy-v1", scenario="backlog", n_users=40, n_rounds=16)).events
    split = played(
        config_of("egreedy-v1", "random", scenario="backlog", n_users=40, n_rounds=6, history_rounds=10)
    ).events
    np.testing.assert_array_equal(split.band[0], whole.band[0, 10:])
    for shared in (split.features["fatigue"], split.memory["backlog"]):
        np.testing.assert_array_equal(shared[0, 1], shared[0, 0])
        assert shared[0, 0].any()


@pytest.mark.parametrize("scenario", ["backlog", "notifications"])
def test_a_user_s_events_depend_on_no_other_user_no_other_policy_and_no_checkpoint(scenario):
    config = config_of("random", TACTFUL, scenario=scenario, n_users=30, n_rounds=12, history_rounds=3)
    whole = played(config)
    crowded = config_of(
        "random", NAGGER, TACTFUL, scenario=scenario, n_users=30, n_rounds=12, history_rounds=3
    )
    np.testing.assert_array_equal(played(crowded, range(20, 30)).events.band[2], whole.events.band[1, :, 20:])

    resumed = simulation_of(config)
    while not resumed.finished:
        resumed.advance(2)
        saved, resumed = resumed.save(), simulation_of(config)
        resumed.restore(saved)
    assert_same_arrays(resumed.events.arrays(), whole.events.arrays())
    assert_same_arrays(tally(resumed)[0].arrays(), tally(whole)[0].arrays())
    assert_same_arrays(Events.from_parquet(whole.events.to_parquet(), 30).arrays(), whole.events.arrays())


def test_a_policy_can_read_memory_where_users_have_none():
    tired = {
        "name": "tired",
        "algorithm": "random",
        "playbook": ["when fatigue is at least 0.1, prefer priority 1"],
    }
    events = compare([tired], n_users=20, tasks_per_round=100).events().to_pylist()
    after_a_dismissal = [
        b["priority"] for a, b in pairwise(events) if a["action"] == "dismiss" and b["round"]
    ]
    assert (set(after_a_dismissal), "features" in events[0]) == ({1}, False)

    actions = len(shipped_scenarios()["notifications"].actions)
    events = compare([TACTFUL], scenario="notifications", n_users=1, n_rounds=actions).events()
    assert len(set(events["tip_content"].to_pylist())) == actions


def test_a_failure_is_still_a_failure_but_not_for_a_user_who_has_gone():
    config = config_of("random", "linucb-v1", scenario=world_of({"quit": ALWAYS}), n_users=200, n_rounds=3)
    simulation = simulation_of(config)
    simulation.policies[1] = FailingPolicy(simulation.policies[1], 2)
    result = result_from(config, simulation)
    assert (result.policies[1].failures, result.verdict.comparisons[0].affected_users) == (2, 2)
    assert (simulation.events.band[:, 1:] == NO_TIP).all()


def test_a_team_s_own_feature_keeps_its_name():
    own = {"fatigue": {"of": "user", "low": 10, "high": 20}}
    assert not world_of({"done": {"fatigue": 1}}, features=own, backlog=False).remembers
    [tips] = watched(world_of({"done": {"fatigue": 1}}, features=own), n_users=1)
    assert len({tip["features"]["fatigue"] for tip in tips}) == 1


@pytest.mark.parametrize(
    ("change", "field", "words"),
    [
        ({"backlog": "yes"}, "backlog", "true, false"),
        ({"backlog": {"cap": True}}, "backlog.cap", "integer"),
        ({"backlog": {"cap": 65}}, "backlog.cap", "64"),
        ({"backlog": {"rest": 3}}, "backlog.rest", "no such field"),
        ({"backlog": {"arrivals_per_day": 100}}, "backlog", "more than the cap"),
        (shipped_scenarios()["notifications"].model_dump() | {"tasks": ()}, "backlog", "catalogue"),
        (
            {"personas": [{"name": "A", "preferences": {"quit": {"fatige": 1}}}]},
            "personas.0.preferences.quit",
            "fatigue",
        ),
    ],
)
def test_a_bad_setting_is_named(change, field, words):
    with pytest.raises(InvalidInput) as raised:
        study(["random"], BACKLOG | change)
    assert words in raised.value.problems[f"scenario.{field}"]
