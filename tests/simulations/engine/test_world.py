import numpy as np
from scipy import stats

from simulations.engine.world import World
from simulations.scenarios.shipped import shipped_scenarios

DEFAULT = shipped_scenarios()["default"]


def test_personas_priorities_hours_and_weekdays_come_in_the_stated_shares():
    world = World(DEFAULT, 0, np.arange(20_000), 1, 8)
    now = world.scene(0).situation
    for drawn, weights in [
        (world.personas, [persona.weight for persona in DEFAULT.personas]),
        (now.priority.ravel() - 1, [kind.weight for kind in DEFAULT.tasks]),
        (now.hour - 6, [1] * 17),
        (now.weekday, [1] * 7),
    ]:
        expected = np.array(weights) / sum(weights) * len(drawn)
        assert stats.chisquare(np.bincount(drawn), expected).pvalue > 1e-3


def test_another_sample_changes_only_the_luck():
    first, second = (World(DEFAULT, 0, np.arange(50), 5, 8, sample).scene(3) for sample in (0, 1))
    np.testing.assert_array_equal(first.tasks.codes, second.tasks.codes)
    np.testing.assert_array_equal(first.situation.hour, second.situation.hour)
    assert (first.luck != second.luck).all()
