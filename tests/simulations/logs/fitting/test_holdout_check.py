from dataclasses import replace

import numpy as np
import pytest

from simulations.logs.fitting.fit import fit_scenario
from simulations.logs.fitting.gaps import Gap
from simulations.logs.fitting.histories import histories_of
from simulations.logs.fitting.holdout_check import check_scenario
from simulations.logs.fitting.tasks import pool_of
from simulations.scenarios.shipped import shipped_scenarios
from tests.harness.logs import engine_log

DEFAULT = shipped_scenarios()["default"]


@pytest.fixture(scope="module")
def log():
    return engine_log("linucb-v1", n_users=600, n_rounds=30)


def flagged(check):
    return {(panel.key, row.label) for panel in check.panels for row in panel.rows if row.disagrees}


def check_of(scenario, log):
    histories = histories_of(log, np.arange(600))
    return check_scenario(scenario, histories, pool_of(log, histories.rows), 10**9, np.random.default_rng(0))


def test_the_true_scenario_passes_though_the_logger_learned_each_users_taste(log):
    check = check_of(DEFAULT, log)

    assert check.disagreements == ()
    assert check.n_comparisons == 3 + 4 + 17 + 4 + 4 + 7
    done = check.panels[0].rows[2]
    by_user = (log.reaction == 2).reshape(30, 600).mean(axis=0)
    margin = 1.964 * by_user.std(ddof=1) / np.sqrt(600)
    assert done.real_interval == pytest.approx((by_user.mean() - margin, by_user.mean() + margin), abs=1e-5)


def test_wrong_dwell_and_wrong_tasks_are_each_flagged(log):
    slow = [each.model_copy(update={"dwell_median_seconds": 120}) for each in DEFAULT.personas]

    assert ("dwell", "done in 2 min to 10 min") in flagged(
        check_of(DEFAULT.model_copy(update={"personas": slow}), log)
    )
    assert {
        key for key, _ in flagged(check_of(DEFAULT.model_copy(update={"tasks": DEFAULT.tasks[::-1]}), log))
    } == {"tasks"}


def test_a_lunch_break_that_no_term_can_express_is_named(log):
    at_lunch = replace(log, reaction=np.where(log.hour == 13, 0, log.reaction))

    check = fit_scenario(at_lunch, "ours").check

    assert ("hour", "13:00") in flagged(check)
    assert (
        "The reward in the hour from 13:00 is lower in the log than in the scenario: −1.000 against"
        in " ".join(check.disagreements)
    )
    assert check.headline.startswith(f"The scenario disagrees with the log in {len(flagged(check))} of")


def test_a_log_too_small_for_single_hours_is_checked_by_time_of_day():
    check = fit_scenario(engine_log(n_users=100, n_rounds=8), "ours").check

    (panel,) = (panel for panel in check.panels if panel.key == "hour")
    assert [row.label for row in panel.rows] == ["morning", "afternoon", "evening"]


def test_fatigue_shows_by_tip_number(log):
    tired = (np.arange(len(log)) >= 25 * 600) & (np.arange(len(log)) % 3 == 0)

    assert ("history", "26 to 50") in flagged(check_of(DEFAULT, replace(log, reaction=log.reaction * ~tired)))


def test_a_rare_event_that_did_not_happen_is_no_disagreement():
    chance = np.full(100, 0.01)

    gap = Gap.of("rare", "It", np.arange(100), np.ones(100), np.zeros(100), chance, chance * (1 - chance))

    assert not gap.row(0.95, 1, (0, 1)).disagrees
