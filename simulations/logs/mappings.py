"""Which of a log file's columns is what: the console's guess, and the check of anyone's choice."""

from typing import TYPE_CHECKING, Any

from oo_admin.errors import InvalidInput
from policies.algorithms.feature_list import Feature
from policies.selectors import available_policies
from simulations.logs.importer.mapping import ColumnMapping
from simulations.scenarios.selectors import all_scenarios

if TYPE_CHECKING:
    from oo_admin.tables.table import Table


def guessed_fields(preview: "Table") -> dict[str, Any]:
    # It brings pyarrow with it.
    from simulations.logs.importer.guess import guess_mapping

    return guess_mapping(preview, _declared_features())


def confirmed_mapping(fields: dict[str, Any]) -> ColumnMapping:
    """Raises `InvalidInput` by field."""
    mapping = ColumnMapping.checked(**fields)
    if mapping.may_be_reversed:
        doubt = "This column is named like a cost, which would reverse the advice."
        raise InvalidInput(
            {"reward": f"{doubt} Choose it as the cost, or confirm that more of it is better."}
        )
    return mapping


def _declared_features() -> dict[str, Feature]:
    lists = [each.declared for each in all_scenarios().values()]
    lists += [each.features for each in available_policies().values()]
    return {name: feature for features in lists for name, feature in features.items()}
