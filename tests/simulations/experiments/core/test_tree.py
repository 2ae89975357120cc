import numpy as np
import pytest

from simulations.experiments.core.columns import as_columns
from simulations.experiments.core.conditions import members, rule_in_words
from simulations.experiments.core.encoding import encode
from simulations.experiments.core.tree import PolicyTree

N = 600
ROW = np.arange(N)
COVARIATES = as_columns(
    {
        "age": np.where(ROW % 7 == 0, np.nan, 20 + ROW % 41),
        "city": np.array(["Oslo", "Rome", "Bern", "Graz", None])[ROW % 5],
        "member": ROW % 2,
        "joined": 1.7e9 + np.random.default_rng(0).random(N) * 50,
    },
    N,
)
AGE, CITY = COVARIATES["age"], COVARIATES["city"]


def grown(depth=3, share=0.1):
    return PolicyTree(encode(COVARIATES), N, depth, share)


@pytest.mark.parametrize(
    ("gains", "rules"),
    [
        (AGE > 45, {"age is at most 45 (or empty)", "age is above 45"}),
        (np.isnan(AGE), {"age is not empty", "age is empty"}),
        (CITY == "Rome", {"city is not Rome", "city is Rome"}),
        (ROW % 2 == 1, {"member is 0", "member is 1"}),
        (np.isin(CITY, ["Rome", None]), {"city is Rome", "city is empty", "city is neither Rome nor empty"}),
        (
            (AGE > 45) & (AGE <= 53),
            {"age is at most 45 (or empty)", "age is above 45 but at most 53", "age is above 53"},
        ),
        (ROW >= 0, {"everyone"}),
    ],
)
def test_planted_segments_are_found_and_put_in_words(gains, rules):
    tree = grown()
    leaves = tree.leaves(np.column_stack([~gains, gains]).astype(float))
    assert {rule_in_words(tree.conditions(leaf), COVARIATES) for leaf in leaves} == rules


@pytest.mark.parametrize("seed", range(12))
def test_rules_pick_exactly_their_leaves_within_the_limits_and_place_any_newcomer_once(seed):
    depth, share = 1 + seed % 4, (0.02, 0.1, 0.25)[seed % 3]
    tree = grown(depth, share)
    leaves = tree.leaves(np.random.default_rng(seed).normal(size=(N, 3)))
    newcomers = as_columns(
        {
            "age": [None, -5, 999],
            "city": ["Lima", None, "Oslo"],
            "member": [None, 2, 0],
            "joined": [None] * 3,
        },
        3,
    )
    for leaf in leaves:
        inside = members(tree.conditions(leaf), COVARIATES, N)
        np.testing.assert_equal(inside, tree.members(leaf))
        assert len(leaf) <= depth
        assert inside.mean() >= share
    assert list(sum(members(tree.conditions(leaf), newcomers, 3) for leaf in leaves)) == [1, 1, 1]


@pytest.mark.parametrize(("lift", "credible"), [(10.0, True), (0.1, False)])
def test_a_segment_is_stable_only_if_its_lift_stands_out_from_the_doubt(lift, credible):
    rng, tree = np.random.default_rng(0), grown()
    doubt = rng.normal(size=(41, 50))[ROW % 41]
    mean = np.where(CITY == "Rome", lift, -lift)
    draws = np.array([0 * doubt, mean[:, None] + doubt])
    (stability,) = tree.stability([CITY == "Rome"], draws, rng)
    assert (stability >= 0.8) == credible
