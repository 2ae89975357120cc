import numpy as np
import pytest

from policies.plugin import greedy


@pytest.mark.parametrize("hidden", [0.9, np.nan])
def test_a_masked_score_never_wins(hidden):
    scores = np.ma.array([[0.1], [0.5], [hidden]], mask=[[0], [0], [1]])
    assert greedy(scores, np.ones((3, 1), bool), np.array([0.5])).position.tolist() == [1]


@pytest.mark.parametrize(
    ("shape", "cause"), [((0, 2), "at least one candidate"), ((2,), "not .candidate, user")]
)
def test_scores_without_candidates_are_refused(shape, cause):
    with pytest.raises(ValueError, match=cause):
        greedy(np.zeros(shape), np.ones(shape, bool), np.zeros(2))


def test_any_of_a_thousand_candidates_can_win():
    choice = greedy(np.eye(1000), np.ones((1000, 1000), bool), np.zeros(1000))
    assert choice.position.tolist() == list(range(1000))
