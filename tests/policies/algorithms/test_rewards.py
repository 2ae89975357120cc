import numpy as np
import pytest
from pydantic import ValidationError

from policies.algorithms.rewards import Action, RewardTable

DWELLS = np.array([0, 14_999, 15_000, 120_000, 120_001, 600_000, 600_001])


@pytest.mark.parametrize(
    ("action", "rewards"),
    [
        (Action.DONE, [-0.3, -0.3, 1.0, 1.0, 0.6, 0.6, 0.3]),
        (Action.SNOOZE, [0.1] * 7),
        (Action.DISMISS, [-1.0] * 7),
    ],
)
def test_rewards_on_both_sides_of_every_edge(action, rewards):
    table = RewardTable()
    assert table.values[table.bands(np.full(7, action), DWELLS)].tolist() == rewards


@pytest.mark.parametrize("edges", [[5], [None, None], [5, 5, None], [9, 5, None], [None, 5]])
def test_bands_must_cover_every_dwell_once(edges):
    with pytest.raises(ValidationError, match="up_to_ms"):
        RewardTable(done=[{"up_to_ms": edge, "reward": 1} for edge in edges])
