from pydantic import ValidationError

from oo_admin.errors import InvalidInput
from simulations.records.scenario import Scenario


def parse_scenario(fields: object) -> Scenario:
    """Raises `InvalidInput`, with a message for each bad field."""
    try:
        return Scenario.model_validate(fields)
    except ValidationError as error:
        raise InvalidInput.from_pydantic(error, Scenario) from None
