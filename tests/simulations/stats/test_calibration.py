import pytest

from tests.harness.engine import config_of, result_from


@pytest.mark.study
@pytest.mark.parametrize(("n_users", "fewest"), [(200, 30), (5, 0)])
def test_a_policy_is_told_from_its_own_copy_about_once_in_twenty_runs(n_users, fewest):
    configs = (
        config_of("egreedy-v1", "egreedy-v1@copy", n_users=n_users, min_effect=0, seed=seed)
        for seed in range(1000)
    )
    alarms = sum(result_from(config).verdict.outcome in ("better", "worse") for config in configs)
    print(f"{alarms} false alarms in 1,000 runs of {n_users} users")
    assert fewest <= alarms <= 75
