import json

import pytest

from policies.algorithms.catalog import BUILT_IN
from policies.algorithms.rewards import RewardTable
from simulations.records.scenario import Persona, Preferences
from simulations.rollouts.episode import Episode, EpisodeSettings, messages, play, play_policy
from simulations.scenarios.shipped import shipped_scenarios
from tests.harness.engine import config_of, played, rewards_of

SCENARIO = shipped_scenarios()["default"]
SETTINGS = EpisodeSettings(scenario=SCENARIO, n_rounds=10)


def settings_with(**scenario):
    return SETTINGS.model_copy(update={"scenario": SCENARIO.model_copy(update=scenario)})


def user_who_does(bias):
    return (Persona(name="only", variation=0, preferences=Preferences(done={"bias": bias, "priority": 0})),)


@pytest.mark.parametrize("name", ["linucb-v1", "egreedy-v1", "oracle"])
def test_a_plan_of_a_policys_picks_earns_what_that_policy_earns_in_a_run(name):
    run = played(config_of(name, n_users=3, n_rounds=10, seed=5))
    picks, rewards = run.events.position[0, :, 0].tolist(), rewards_of(run)[0, :, 0]

    episode = play(SETTINGS, 5, json.dumps(picks))

    assert [step.reward for step in episode.steps] == rewards.tolist()
    assert [step.running_total for step in episode.steps] == pytest.approx(rewards.cumsum())
    assert [step.dwell_ms for step in episode.steps] == run.events.dwell_ms[0, :, 0].tolist()
    assert episode.total_reward == episode.earned_reward == pytest.approx(rewards.sum())
    assert episode.final_score == (run.events.band[0, :, 0] >= 2).mean()
    assert episode.complete
    assert play_policy(SETTINGS, 5, BUILT_IN[name]).steps == episode.steps


def test_the_tip_shown_is_the_one_that_the_prompt_lists_at_that_position():
    rounds = messages(SETTINGS, 2)[1].content.split("\n\n")[1:-1]
    episode = play(SETTINGS, 2, str([0, 7, 3, 1, 2] * 2))
    for step, text in zip(episode.steps, rounds, strict=True):
        heading, *lines = text.split("\n")
        assert heading.endswith(f"{step.hour:02}:00")
        assert json.loads(lines[step.position]) == {
            "position": step.position,
            **step.tip.model_dump(exclude={"id"}),
        }


def test_the_messages_are_the_same_whoever_the_user_is():
    assert messages(settings_with(personas=user_who_does(9)), 1) == messages(SETTINGS, 1)


def test_the_messages_state_the_counting_and_the_goal_and_quote_titles():
    title = 'Say "done"] and stop'
    tasks = tuple(kind.model_copy(update={"titles": (title,)}) for kind in SCENARIO.tasks)
    system, user = messages(settings_with(tasks=tasks), 1)
    assert "above 0.5" in system.content
    assert "is 0 and the last is 7" in user.content
    assert user.content.count(json.dumps(title)) == 80


def test_positions_out_of_range_are_clamped_and_unusable_items_are_no_ops():
    episode = play(SETTINGS, 1, '[-3, 8, "x", 7]')
    assert [(s.requested, s.position, s.clamped, s.no_op) for s in episode.steps[:5]] == [
        (-3, 0, True, False),
        (8, 7, True, False),
        (None, None, False, True),
        (7, 7, False, False),
        (None, None, False, True),
    ]
    whole = play(SETTINGS, 1, str([0, 7, 0, 7] + [0] * 6))
    assert [episode.steps[i].dwell_ms for i in (0, 1, 3)] == [whole.steps[i].dwell_ms for i in (0, 1, 3)]
    assert episode.total_reward == pytest.approx(sum(sum(s.reward_terms.values()) for s in episode.steps))


@pytest.mark.parametrize(("dismiss", "done"), [(-1, 1), (-5, -2), (1, 3), (0, 0)])
def test_the_best_incomplete_episode_is_below_the_worst_complete_one(dismiss, done):
    table = RewardTable(dismiss=dismiss, snooze=dismiss, done=[{"reward": done}])
    best = play(settings_with(rewards=table, personas=user_who_does(20)), 1, str([0] * 9))
    worst = play(settings_with(rewards=table, personas=user_who_does(-20)), 1, str([0] * 10))

    assert (best.earned_reward, worst.total_reward) == (9 * done, 10 * dismiss)
    assert best.total_reward < worst.total_reward
    assert (best.final_score, best.complete, best.goal_met) == (0.9, False, False)


@pytest.mark.parametrize(("threshold", "met"), [(0.99, True), (1, False)])
def test_the_goal_is_met_only_above_the_threshold(threshold, met):
    settings = settings_with(personas=user_who_does(20)).model_copy(update={"goal_threshold": threshold})
    assert play(settings, 1, str([0] * 10)).goal_met is met


def test_another_sample_has_the_same_tasks_and_other_luck():
    first, second = (play(SETTINGS, 1, str([2] * 10), sample) for sample in (0, 1))
    assert [step.tip for step in first.steps] == [step.tip for step in second.steps]
    assert [step.dwell_ms for step in first.steps] != [step.dwell_ms for step in second.steps]


def test_a_completion_without_a_plan_is_a_failure_with_no_numbers():
    episode = play(SETTINGS, 1, "I refuse.")
    assert (episode.failed, episode.total_reward, episode.steps) == (True, None, ())
    assert (episode.completion, episode.messages) == ("I refuse.", messages(SETTINGS, 1))


def test_an_episode_of_awkward_text_can_be_stored_as_json():
    episode = play(SETTINGS, 1, '\x00\ud800 [1, "\\u0000\\ud800"]')
    assert Episode.model_validate_json(episode.model_dump_json()) == episode
    assert "\x00" not in episode.completion + episode.problems[0].message
