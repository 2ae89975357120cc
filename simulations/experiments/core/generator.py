"""Where a round's data comes from."""

from collections.abc import Callable

from oo_admin.errors import InvalidInput
from simulations.experiments.core.data import RoundData
from simulations.experiments.core.plan import Plan

Generator = Callable[[int, Plan], RoundData]


def collect(generator: Generator, plan: Plan) -> RoundData:
    # A plan's dictionaries can be written to, so the generator gets its own.
    data: object = generator(plan.round_index, plan.model_copy(deep=True))
    if not isinstance(data, RoundData):
        raise InvalidInput({"generator": f"Must return a RoundData, not {type(data).__name__}."})
    return data
