"""The figures in docs/tuning.md."""

import pytest

from simulations.scenarios.shipped import shipped_scenarios
from simulations.tuning.cycle.config import UserSet
from simulations.tuning.cycle.gate import comparison_of, in_words, objection, play_paired
from simulations.tuning.cycle.rule_subject import RuleSubject
from tests.simulations.tuning.cycle.setups import DEFAULT, PLANTED_RULE, config_of, run_on_a_new_seed, tuned

pytestmark = pytest.mark.study


def test_a_planted_rule_is_recovered_word_for_word():
    outcomes = [tuned(config_of(n_users=600, seed=seed)) for seed in range(100, 120)]
    found = sum(outcome.accepted and PLANTED_RULE in outcome.after for outcome in outcomes)
    alone = sum(outcome.after == (PLANTED_RULE,) for outcome in outcomes)
    print(f"recovered in {found} of 20 seeds, and with no other rule in {alone}")
    assert found >= 18


def test_nothing_is_accepted_where_users_are_indifferent():
    scenario = shipped_scenarios()["indifferent"]
    outcomes = [
        tuned(config_of(policy, scenario=scenario, n_users=300, seed=seed))
        for policy in ("random", "egreedy-v1")
        for seed in range(100, 105)
    ]
    print(f"edits were proposed in {sum(bool(outcome.rejected_edits) for outcome in outcomes)} of 10 cycles")
    assert not any(outcome.accepted for outcome in outcomes)


def test_the_gate_rarely_passes_a_mere_copy():
    passes = 0
    for seed in range(1000):
        config = config_of("egreedy-v1", scenario=DEFAULT, seed=seed)
        sums = play_paired(config, RuleSubject(config.policy), (), config.users(UserSet.VALIDATION))
        passes += objection(comparison_of(config, sums)) is None
    print(f"{passes} of 1,000 copies passed")
    assert 0 < passes <= 45


@pytest.mark.parametrize("policy", ["priority-first", "random"])
def test_an_ordinary_run_on_a_new_seed_confirms_the_gain(policy):
    config = config_of(policy, scenario=DEFAULT, n_users=None)
    outcome = tuned(config)
    print(outcome.sentence, outcome.after)
    assert outcome.accepted
    for edit in outcome.edits:
        assert ("worth about −" in edit.rationale) == ("offset the harm" in edit.rationale)

    confirmed = run_on_a_new_seed(config, outcome)
    print(f"the run: {in_words(confirmed)}; harmed: {confirmed.harmed_personas}")
    assert confirmed.outcome == "better"
    assert confirmed.interval[0] < outcome.gain.interval[1]
    assert outcome.gain.interval[0] < confirmed.interval[1]
