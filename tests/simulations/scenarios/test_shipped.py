from policies.algorithms.catalog import BUILT_IN
from tests.harness.engine import config_of, result_from


def test_on_default_linucb_v2_beats_random_and_nobody_beats_the_oracle():
    others = [name for name in BUILT_IN if name != "random"]
    result = result_from(config_of("random", *others, n_users=500, n_rounds=100))
    assert result.verdict.comparisons[others.index("linucb-v2")].outcome == "better"
    policies = {policy.name: policy for policy in result.policies}
    oracle = policies.pop("oracle")
    assert (oracle.regret, oracle.gap_closed) == (0, 1)
    assert min(policy.regret for policy in policies.values()) > 0
    assert abs(policies["random"].gap_closed) < 0.02
    assert result.winner == max(policies, key=lambda name: policies[name].mean_reward)


def test_on_indifferent_every_difference_is_exactly_zero_and_there_is_no_gap():
    result = result_from(config_of(*BUILT_IN, n_users=101, scenario="indifferent", min_effect=0))
    for each in result.verdict.comparisons:
        assert (each.outcome, each.difference, each.interval, each.p_value) == ("equivalent", 0, (0, 0), 1)
    assert {policy.gap_closed for policy in result.policies} == {None}
