"""The figures in docs/logs.md. Run with -s to see them."""

from functools import cache
from itertools import permutations

import pytest

from policies.algorithms.catalog import BUILT_IN
from simulations.logs.fitting.fit import fit_scenario
from simulations.scenarios.shipped import shipped_scenarios
from tests.harness.engine import config_of, played, rewards_of
from tests.harness.logs import engine_log

pytestmark = pytest.mark.study


def mean_rewards(scenario, seed):
    config = config_of(*BUILT_IN, scenario=scenario, n_users=10_000, n_rounds=50, seed=seed)
    return dict(zip(config.policy_names, rewards_of(played(config)).mean(axis=(1, 2)), strict=True))


@cache
def true_rewards():
    return mean_rewards(shipped_scenarios()["default"], seed=1000)


def ranking_after_fit(logger, seed):
    """The pairs that truly differ by more than 0.02, and those of them that the fitted scenario reverses."""
    fit = fit_scenario(engine_log(logger, n_users=2000, n_rounds=50, seed=seed), "fitted")
    truth, fitted = true_rewards(), mean_rewards(fit.scenario, seed=2000)
    pairs = [
        (better, worse) for better, worse in permutations(truth, 2) if truth[better] - truth[worse] > 0.02
    ]
    wrong = [(better, worse) for better, worse in pairs if fitted[better] <= fitted[worse]]
    error = max(abs(fitted[a] - fitted[b] - truth[a] + truth[b]) for a, b in pairs)
    print(
        f"{logger}, seed {seed}: {fit.check.n_personas} personas, {len(wrong)} of {len(pairs)} pairs "
        f"reversed, largest error in a difference {error:.3f}, {len(fit.check.disagreements)} disagreements"
    )
    return pairs, wrong


def test_a_scenario_fitted_to_default_ranks_the_built_in_policies_as_default_does():
    pairs, wrong = ranking_after_fit("egreedy-v1", seed=0)

    assert len(pairs) >= 10
    assert wrong == []


def test_the_check_of_a_good_fit_seldom_raises_an_alarm():
    logs = (engine_log("linucb-v1", n_users=300, n_rounds=20, seed=seed) for seed in range(30))

    alarms = sum(bool(fit_scenario(log, "fitted").check.disagreements) for log in logs)

    print(f"{alarms} of 30 checks raised an alarm")
    assert alarms <= 4  # at a true rate of 5%, five or more has a chance of 1.6%
