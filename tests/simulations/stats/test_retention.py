"""The guardrail, and reward per tip where users get unequal numbers of tips."""

from collections import defaultdict

import numpy as np
import pytest
from scipy import stats

from simulations import compare
from simulations.engine.tally import tally
from simulations.scenarios.shipped import shipped_scenarios
from simulations.stats.retention import retention_difference
from simulations.stats.what_if import Assumptions, verdict_under
from tests.harness.engine import config_of, played
from tests.harness.memory import ALWAYS, NAGGER, NEVER, TACTFUL, nagging_world, world_of


def test_a_policy_that_earns_more_by_nagging_is_not_recommended():
    result = compare([TACTFUL, NAGGER], scenario=nagging_world().model_dump(), n_users=500, n_rounds=30)
    tactful, nagger = result.summary.values()
    versus = result.verdict["comparisons"]["nagger"]
    assert nagger["mean_reward"] > tactful["mean_reward"]
    assert (versus["outcome"], versus["recommended"], versus["harmed_personas"]) == ("better", False, ["P0"])
    assert versus["retention"]["difference"] == pytest.approx(nagger["retention"] - tactful["retention"])
    assert versus["retention"]["interval"][1] < 0
    assert result.verdict["sentence"].startswith("nagger is not recommended: it earns")
    assert "more users in every 100" in result.verdict["sentence"]
    assert (result.verdict["advice"][:13], result.to_dict()["winner"]) == ("Keep tactful.", "tactful")


def test_a_run_so_long_that_everybody_leaves_still_shows_who_drives_them_away():
    quit_ = {"bias": -3, "times_shown": 5}
    world = world_of(
        nagging_world().personas[0].preferences.model_dump() | {"quit": quit_},
        backlog={"arrivals_per_day": 3},
    )
    verdict = compare([TACTFUL, NAGGER], scenario=world.model_dump(), n_users=300, n_rounds=200).verdict
    versus = verdict["comparisons"]["nagger"]
    assert (versus["outcome"], versus["retention"]["difference"], versus["recommended"]) == (
        "better",
        0,
        False,
    )
    assert versus["retention"]["rounds_stayed"]["interval"][1] < 0
    assert "rounds sooner" in verdict["sentence"]


def test_the_verdict_leads_with_a_smaller_gain_that_keeps_its_users():
    preferences = {"done": {"bias": -2, "overdue": 4, "priority": 1}, "quit": {"bias": -9, "overdue": 7}}
    overdue = {"name": "overdue", "algorithm": "random", "playbook": ["prefer overdue tasks"]}
    calm = {"algorithm": "random", "playbook": ["avoid overdue tasks"]}
    policies = [calm | {"name": "calm"}, overdue, calm | {"name": "urgent", "algorithm": "priority-first"}]
    verdict = compare(
        policies, scenario=world_of(preferences, backlog=False).model_dump(), n_users=500
    ).verdict
    assert verdict["comparisons"]["overdue"]["difference"] > verdict["comparisons"]["urgent"]["difference"]
    assert [each["recommended"] for each in verdict["comparisons"].values()] == [False, True]
    assert verdict["sentence"].startswith("urgent is better")
    assert "overdue is not recommended" in verdict["sentence"]


@pytest.mark.parametrize(
    "unhappy", [{"done": NEVER, "snooze": NEVER}, {"done": {"fatigue": -20}, "snooze": NEVER}]
)
def test_driving_unhappy_users_away_is_no_gain(unhappy):
    """No pick changes any reward here, whether those users are unhappy at once or grow so."""
    world = world_of({"done": ALWAYS}, unhappy | {"quit": {"bias": -8, "priority": 7}}, backlog=False)
    gentle = {"name": "gentle", "algorithm": "random", "playbook": ["prefer priority 1"]}
    result = compare([gentle, "priority-first"], scenario=world.model_dump(), n_users=400)
    versus = result.verdict["comparisons"]["priority-first"]
    assert result.summary["priority-first"]["mean_reward"] > result.summary["gentle"]["mean_reward"] + 0.2
    assert (versus["difference"], versus["outcome"], versus["recommended"]) == (0, "equivalent", False)
    assert (versus["harmed_personas"], result.to_dict()["winner"]) == (["P1"], "gentle")
    assert "loses" in result.verdict["sentence"]
    assert "cumulative_reward" not in result.figures()


def test_the_difference_is_a_t_interval_over_the_rounds_that_both_policies_had():
    world = world_of(
        {"done": {"priority": 2, "bias": -1}, "quit": {"bias": -4, "priority": 2}}, backlog=False
    )
    result = compare(["random", "priority-first"], scenario=world.model_dump(), n_users=300)
    rewards = defaultdict(lambda: defaultdict(list))
    for row in result.events().to_pylist():
        rewards[row["user_id"]][row["policy"]].append(row["reward"])
    gaps = [np.mean([b - a for a, b in zip(*each.values(), strict=False)]) for each in rewards.values()]
    interval = result.verdict["comparisons"]["priority-first"]["interval"]
    assert interval == pytest.approx(stats.ttest_1samp(gaps, 0).confidence_interval())


def test_where_nobody_can_leave_a_better_policy_is_recommended_but_never_the_oracle():
    result = compare(["random", "linucb-v1", "oracle"], n_users=200)
    assert [each["recommended"] for each in result.verdict["comparisons"].values()] == [True, False]
    assert result.verdict["comparisons"]["linucb-v1"]["retention"] == {"difference": 0, "interval": [0, 0]}
    assert result.summary["random"]["retention"] == 1


@pytest.mark.django_db
def test_another_mix_of_personas_moves_the_guardrail():
    leavers = nagging_world().personas[0].preferences.model_dump()
    config = config_of(TACTFUL, NAGGER, scenario=world_of(leavers, leavers | {"quit": {}}), n_users=400)
    sums, rewards = tally(played(config))[0], Assumptions.of(config).rewards
    outcomes = [
        verdict_under(config, sums, Assumptions(rewards, mix)).outcome for mix in ((90, 10), (0, 100))
    ]
    assert outcomes == ["loses users", "better"]


@pytest.mark.parametrize("n", [10, 40, 400])
@pytest.mark.parametrize(("kept", "lost"), [(0.002, 0.002), (0.02, 0.02), (0.3, 0.3), (0, 0.05), (0.1, 0.4)])
def test_the_interval_holds_where_leaving_is_rare_and_where_it_is_common(n, kept, lost):
    draws = np.random.default_rng(0).multinomial(n, [kept, lost, 1 - kept - lost], 1000)
    intervals = [retention_difference(np.array([n]), each[:1], each[1:2], 0.95).interval for each in draws]
    assert np.mean([low <= kept - lost <= high for low, high in intervals]) > 0.93


def is_raised(retention):
    return any(each["interval"][1] < 0 for each in (retention, retention.get("rounds_stayed")) if each)


@pytest.mark.study
@pytest.mark.parametrize(("n_users", "bias"), [(20, -6), (300, -6), (100, -3.5)])
def test_two_copies_rarely_raise_the_guardrail_or_differ(n_users, bias):
    """At the higher bias most users leave, so the rounds that they stay are tested too."""
    world = shipped_scenarios()["backlog"].model_dump()
    for persona in world["personas"]:
        persona["preferences"]["quit"]["bias"] = bias
    comparisons = [
        compare(
            ["egreedy-v1", "egreedy-v1@b"], scenario=world, n_users=n_users, n_rounds=30, seed=seed
        ).verdict["comparisons"]["egreedy-v1@b"]
        for seed in range(400)
    ]
    raised = np.mean([is_raised(each["retention"]) for each in comparisons])
    differ = np.mean([each["p_value"] < 0.05 for each in comparisons])
    print(f"guardrail {raised:.2%}, reward {differ:.2%}")
    assert raised <= 0.05
    assert differ <= 0.05 + 2.33 * (0.05 * 0.95 / 400) ** 0.5
