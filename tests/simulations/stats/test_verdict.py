import numpy as np
import pytest
from scipy import stats

from simulations.runs.summary_table import summary_tables
from simulations.stats.comparison import outcome_of
from simulations.stats.power import users_to_detect
from simulations.stats.verdict import without_counts
from tests.harness.engine import config_of, played, result_from

DISMISS, SNOOZE, STALE, DONE = range(4)


def planted(baseline, challenger, personas=0, names=("random", "linucb-v1"), **fields):
    """The verdict on these reward bands, each [user] or [round, user]."""
    bands = np.array([np.atleast_2d(baseline), np.atleast_2d(challenger)])
    config = config_of(*names, n_rounds=bands.shape[1], n_users=bands.shape[2], **fields)
    simulation = played(config)
    simulation.events.band[:] = bands
    simulation.world.personas[:] = personas
    return result_from(config, simulation).verdict


@pytest.mark.parametrize(
    ("interval", "outcome"),
    [
        ((-0.01, 0.01), "equivalent"),
        ((0.001, 0.009), "equivalent"),
        ((0.001, 0.011), "better"),
        ((-0.011, -0.001), "worse"),
        ((0, 0.011), "inconclusive"),
        ((-0.011, 0), "inconclusive"),
        (None, "inconclusive"),
    ],
)
def test_the_outcome_is_read_from_the_interval(interval, outcome):
    assert outcome_of(interval, 0.01) == outcome


MOSTLY_DONE, SNOOZED, MIXED = [DONE] * 9 + [SNOOZE], [SNOOZE] * 10, [DONE, DISMISS] * 5


@pytest.mark.parametrize(
    ("baseline", "challenger", "min_effect", "sentence", "advice"),
    [
        (
            SNOOZED,
            MOSTLY_DONE,
            0,
            "better than random by 0.810 reward per tip (between 0.606 and 1.014).",
            "favours shipping linucb-v1",
        ),
        (
            MOSTLY_DONE,
            SNOOZED,
            0,
            "worse than random by 0.810 reward per tip (between 0.606 and 1.014).",
            "Keep random.",
        ),
        (SNOOZED, MIXED, 0, "anywhere from −0.854 to +0.654 reward per tip.", "users should settle it"),
        (
            SNOOZED,
            MIXED,
            0.9,
            "equivalent to random: they differ by at most 0.9 reward per tip.",
            "Keep random, unless",
        ),
        (MIXED, MIXED, 0, "earned exactly the same for every user.", "So few users cannot show that"),
        (MIXED * 3, MIXED * 3, 0, "earned exactly the same for every user.", "Keep random, unless"),
        (SNOOZED, [DONE] * 10, 0, "(between 0.900 and 0.900).", "So few users cannot show that"),
        ([SNOOZE], [DONE], 0, "One user cannot show whether linucb-v1 is better than random.", "more users"),
    ],
)
def test_the_sentence_and_advice_fit_the_outcome(baseline, challenger, min_effect, sentence, advice):
    verdict = planted(baseline, challenger, min_effect=min_effect)
    assert verdict.sentence.endswith(sentence)
    assert advice in verdict.advice


def test_a_better_policy_that_harms_a_persona_says_so():
    verdict = planted(SNOOZED * 5, MOSTLY_DONE * 4 + [DISMISS] * 9 + [SNOOZE], personas=[0] * 40 + [2] * 10)
    assert verdict.outcome == "better"
    assert verdict.sentence.endswith("but it harms the persona “Fresh starter”.")
    assert verdict.advice.startswith("Look at who is hurt")


@pytest.mark.parametrize("n_rounds", range(4, 12))
def test_rewards_that_cancel_on_paper_are_no_difference(n_rounds):
    rest = [[DONE] * 3] * (n_rounds - 4)
    baseline = [[DONE] * 3] * 2 + [[DISMISS] * 3] * 2
    challenger = [[SNOOZE] * 3] * 3 + [[STALE] * 3]
    (comparison,) = planted(baseline + rest, challenger + rest, min_effect=0).comparisons
    assert (comparison.outcome, comparison.interval, comparison.p_value) == ("equivalent", (0, 0), 1)


def test_nobody_is_advised_to_keep_the_oracle():
    verdict = planted(MOSTLY_DONE, SNOOZED, names=("oracle", "random"))
    assert verdict.outcome == "worse"
    assert verdict.advice.startswith("oracle cannot be shipped.")


@pytest.mark.parametrize(
    ("policies", "winner"), [(["random"], "random"), (["oracle"], None), (["random", "oracle"], "random")]
)
def test_without_a_challenger_that_could_ship_there_is_nothing_to_decide(policies, winner):
    result = result_from(config_of(*policies, n_users=50))
    assert (result.verdict.outcome, result.winner) == (None, winner)
    assert "nothing to decide" in result.verdict.sentence


def test_one_user_one_round_and_one_task_give_no_interval_and_no_gap():
    result = result_from(config_of("linucb-v2", "thompson-v1", n_users=1, n_rounds=1, tasks_per_round=1))
    (each,) = result.verdict.comparisons
    assert (each.outcome, each.difference, each.interval, each.users_needed) == (
        "inconclusive",
        0,
        None,
        None,
    )
    assert {(policy.interval, policy.gap_closed) for policy in result.policies} == {(None, None)}


@pytest.mark.parametrize(
    ("baseline", "min_effect"), [(SNOOZED, 0), (MIXED[::-1], 0.2)], ids=["real", "small"]
)
def test_the_users_needed_settle_it_four_times_in_five(baseline, min_effect):
    (comparison,) = planted(baseline, MIXED, min_effect=min_effect).comparisons
    n, deviation = comparison.users_needed, comparison.standard_error * np.sqrt(10)
    reruns = np.random.default_rng(0).normal(comparison.difference, deviation, (2000, n))
    intervals = zip(*stats.ttest_1samp(reruns, 0, axis=1).confidence_interval(), strict=True)
    wanted = "equivalent" if min_effect else "worse"
    share = np.mean([outcome_of(interval, min_effect) == wanted for interval in intervals])
    assert share == pytest.approx(0.8, abs=0.03)


@pytest.mark.parametrize(("difference", "users"), [(1, 10), (0.5, 34), (0.2, 199), (1e-10, 7.84888e20)])
def test_users_to_detect_agrees_with_the_tables_of_the_t_test(difference, users):
    assert users_to_detect(difference, 1, 0.95) == pytest.approx(users, abs=1, rel=1e-5)


SIX = ("random", "egreedy-v1", "linucb-v1", "linucb-v2", "thompson-v1", "priority-first")
GOOD, HARMFUL = [DONE] * 30 + [SNOOZE] * 20, MOSTLY_DONE * 4 + [DISMISS] * 9 + [SNOOZE]
BAD = ([DISMISS] * 9 + [SNOOZE]) * 5


def among_many(*challengers):
    config = config_of(*SIX[: len(challengers) + 1], n_rounds=1, n_users=50)
    simulation = played(config)
    simulation.events.band[:] = np.array([SNOOZED * 5, *challengers])[:, None]
    simulation.world.personas[:] = [0] * 40 + [2] * 10
    return config, result_from(config, simulation)


def test_one_other_challenger_is_named_with_its_harm_and_needs_no_table():
    config, result = among_many(MOSTLY_DONE * 5, HARMFUL)
    assert result.verdict.sentence.endswith(
        "; linucb-v1 is better, but it harms the persona “Fresh starter”."
    )
    assert len(summary_tables(config, result)) == 1


def test_more_challengers_are_counted_and_a_table_has_what_speaks_against_them():
    config, result = among_many(HARMFUL, MOSTLY_DONE * 5, GOOD, BAD, MIXED * 5)
    lead, others = result.verdict.sentence.split(". ")
    assert lead.startswith("linucb-v1 is better than random")
    assert others == (
        "Of the 4 other challengers, 2 are better (1 with harm to a persona), "
        "1 is still undecided and 1 is worse."
    )
    assert without_counts(result.verdict) == f"{lead}."
    assert summary_tables(config, result)[1][1:] == [
        ["egreedy-v1", "harms the persona “Fresh starter”"],
        ["thompson-v1", "harms the personas “Deadline chaser” and “Fresh starter”"],
    ]


def test_where_the_best_harms_a_persona_the_advice_names_the_best_that_does_not():
    _, result = among_many(BAD, [DONE] * 20 + [SNOOZE] * 30, HARMFUL)
    assert result.verdict.advice.startswith(
        "Look at who is hurt before you ship linucb-v2. linucb-v1 is better"
    )
