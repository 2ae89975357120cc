from simulations.scenarios.selectors import free_name
from simulations.scenarios.services import create_scenario
from simulations.scenarios.shipped import shipped_scenarios
from simulations.scenarios.validation import parse_scenario
from tests.harness.pages import opened


def scenario_with(**fields):
    """`default`, with these fields replaced."""
    return parse_scenario(shipped_scenarios()["default"].model_dump() | {"name": "ours"} | fields)


def stored_copy(example, **fields):
    """Of a shipped scenario, under the name `ours`."""
    return create_scenario(
        parse_scenario(dict(shipped_scenarios()[example]) | {"name": "ours"} | fields), None
    )


def filled_in(response):
    """What a browser would post from this page of the editor."""
    values = {field.html_name: field.value() for field in response.context["form"]}
    shown = {name: value for name, value in values.items() if value is not None and value is not False}
    return shown | {"version": response.context["version"], "opened": opened(response)}


def stored_scenario(name="ours", **fields):
    return create_scenario(scenario_with(name=free_name(name), **fields), None)
