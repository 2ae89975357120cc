import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from simulations.rollouts.plan import NoPlan, parse_plan


@pytest.mark.parametrize(
    "completion",
    [
        "[3, 0, 2]",
        "Here you go:\n```json\n[3,\n 0,\n 2]\n```\nGood luck!",
        "As [1] and [2, 4] show, [this] is best: [3, 0, 2]. See [5].",
        "Positions lie in [0, 7]. [3, 0, 2]",
        "A draft: [1, 1, 1]. On second thought: [3, 0, 2]",
        "```\n[3, 0, 2]\n```\nAnother way would be [1, 1, 1].",
        '[3, 0, 2] shows ["Pay rent", "Call", "Walk"]',
        "The rounds [0, 1, 2, 3] get [3, 0, 2], from [0, 1, 2, 3, 4].",
        'I think {"why": "because [1]", "plan": [3, 0, 2]}',
        "An open [ bracket, then [3, 0, 2] and another [",
        '["3", 0.0, " 2"]',
        "[[3, 0, 2]]",
        "[1] [3, 0, 2,]",
        "[3, // urgent, so first\n 0, # old\n 2]",
    ],
)
def test_the_plan_is_found_whatever_surrounds_it(completion):
    plan = parse_plan(completion, 3)
    assert (plan.positions, plan.problems) == ((3, 0, 2), ())


@pytest.mark.parametrize(
    "item", ["null", "true", "1.5", '"first"', "[1]", '{"a": 1}', "oops", "", "NaN", "1e999", "9" * 5000]
)
def test_an_unusable_item_is_reported_and_the_others_keep_their_rounds(item):
    plan = parse_plan(f"See [1]. [3, {item}, 2]", 3)
    assert plan.positions == (3, None, 2)
    (problem,) = plan.problems
    assert problem.round == 1
    assert len(problem.message) < 100


def test_missing_and_surplus_items_are_reported():
    short, long = parse_plan("[4]", 3), parse_plan("[4, 5, 6, 7]", 3)
    assert (short.positions, long.positions) == ((4, None, None), (4, 5, 6))
    assert "from round 1 on, the rest are no-ops" in short.problems[0].message
    assert "from round 3 on, the rest are not used" in long.problems[0].message


@pytest.mark.parametrize(
    ("completion", "cause"),
    [(" \n", "empty"), ("I [really] cannot.", "no JSON array"), ("By [1]: [3, 0,", "cut off")],
)
def test_a_completion_without_a_plan_says_why(completion, cause):
    with pytest.raises(NoPlan, match=cause):
        parse_plan(completion, 3)


prose = st.lists(
    st.sampled_from(["[1]", "[0, 7]", "[see above]", "{", "}", "]", "```", '"', "\n"])
    | st.text(st.characters(exclude_characters="[")),
    max_size=6,
).map(" ".join)
items = st.integers(-5, 200) | st.sampled_from([None, True, 0.5, "skip", {}])


@settings(max_examples=100, derandomize=True, deadline=None)
@given(prose, st.lists(items, min_size=2, max_size=12), prose, st.sampled_from([None, 1]))
def test_any_plan_survives_any_prose(before, rest, after, indent):
    written = [0, *rest]
    plan = parse_plan(f"{before} {json.dumps(written, indent=indent)} {after}", len(written))
    assert list(plan.positions) == [item if type(item) is int else None for item in written]
    assert [each.round for each in plan.problems] == [i for i, x in enumerate(written) if type(x) is not int]
