from simulations.scenarios.selectors import free_name
from simulations.scenarios.services import create_scenario
from simulations.scenarios.shipped import shipped_scenarios
from simulations.scenarios.validation import parse_scenario


def scenario_with(**fields):
    """`default`, with these fields replaced."""
    return parse_scenario(shipped_scenarios()["default"].model_dump() | {"name": "ours"} | fields)


def stored_scenario(name="ours", **fields):
    return create_scenario(scenario_with(name=free_name(name), **fields), None)
