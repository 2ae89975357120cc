"""The policies and worlds of `memory`, stored. They need the database."""

from policies.algorithms.catalog import PolicySpec
from policies.models import ActivePolicy
from policies.services import register
from simulations.scenarios.services import create_scenario
from tests.harness.memory import NAGGER, TACTFUL, nagging_world


def spec_from(policy):
    return PolicySpec(name=policy["name"], algorithm=policy["algorithm"]).with_lines(policy["playbook"])


def nagger_against_tactful(scenario=None):
    """Registers both, with `tactful` active. Gives the stored scenario's name."""
    _, tactful = (register(spec_from(each), None) for each in (NAGGER, TACTFUL))
    ActivePolicy.objects.update(version=tactful)
    scenario = scenario or nagging_world()
    create_scenario(scenario, None)
    return scenario.name
