"""The examples of the Python API work as they stand."""

import runpy
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"


@pytest.mark.study
@pytest.mark.parametrize(
    ("file", "name"),
    [("vowpal_wabbit_policy.py", "vowpal-wabbit"), ("scikit_learn_policy.py", "scikit-learn")],
)
def test_a_library_s_model_learns_enough_to_beat_random(file, name):
    result = runpy.run_path(str(EXAMPLES / file))["study"](n_users=100)
    assert result.verdict["comparisons"][name]["outcome"] == "better"


def test_the_gate_passes_a_sound_policy_and_fails_a_spoiled_one_or_a_small_study():
    gate = runpy.run_path(str(EXAMPLES / "test_policy_gate.py"))

    class WrongSign(gate["FavouritePriority"]):
        def learn(self, context, candidate, reward):
            super().learn(context, candidate, -reward)

    gate["test_our_policy_is_no_worse_than_the_baseline"]()
    with pytest.raises(AssertionError, match="ours is worse than random"):
        gate["assert_no_worse"](WrongSign, "random", n_users=100)
    with pytest.raises(AssertionError, match="cannot tell"):
        gate["assert_no_worse"](gate["FavouritePriority"], "random", n_users=2)
