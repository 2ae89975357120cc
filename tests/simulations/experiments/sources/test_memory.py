import numpy as np

from simulations.experiments.sources.simulated_config import SimulatedConfig
from simulations.experiments.sources.visits import outcomes
from tests.harness.engine import config_of


def test_a_treatment_may_read_memory():
    first = {
        "name": "first",
        "algorithm": "random",
        "playbook": ['prefer tasks where action is "Gentle nudge"'],
    }
    never_again = ["avoid tasks where times_shown is at least 1", *first["playbook"]]
    run = config_of(first, first | {"name": "once", "playbook": never_again}, scenario="notifications")

    def earned(tips):
        config = SimulatedConfig(policies=run.policies, scenario=run.scenario, visit_tips=tips)
        return outcomes(config, 0, np.arange(200))

    assert np.array_equal(*earned(1))
    assert not np.array_equal(*earned(2))
