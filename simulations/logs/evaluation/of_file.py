"""The evaluation of a file that is not stored: from the columns that its caller names to a mapping."""

from collections.abc import Mapping
from typing import Any

from oo_admin.errors import InvalidInput
from oo_admin.tables.names import match_key
from oo_admin.tables.options import FROM_THE_FILE, ReadOptions
from oo_admin.tables.reader import Source
from oo_admin.tables.table import Table
from policies.algorithms.catalog import PolicySpec
from simulations.logs.evaluation.records import Target
from simulations.logs.evaluation.requirements import why_not_a_target
from simulations.logs.importer.features import feature_name
from simulations.logs.importer.mapping import OUTCOME_ROLES, ROLES, ColumnMapping
from simulations.logs.importer.read import preview_log

_ARGUMENT_OF_FIELD = {"targets": "target_column", "": "actions"}


class BadArgument(InvalidInput):
    """The fault is in what was asked, and not in the file."""


def mapping_and_target(
    source: Source,
    named: Mapping[str, Any],
    policy: PolicySpec | None,
    column: str | None,
    actions: int | None,
    options: ReadOptions = FROM_THE_FILE,
) -> tuple[ColumnMapping, Target]:
    """`named` has fields of a mapping. The target is the `policy`, the `column`, or else uniform.

    Raises `InvalidInput`.
    """
    fields = dict(named)
    if not (fields["action"] and fields["propensity"] and any(map(fields.get, OUTCOME_ROLES))):
        fields |= _left_to_the_format(preview_log(source, options), fields)
    if not fields["action"]:
        raise BadArgument(
            {"action": "Name the column of what was chosen. Only Vowpal Wabbit's logs need none."}
        )
    if column is not None and not str(column).strip():
        raise BadArgument({"target_column": "Name a column."})
    if policy and (why := "Give either this or a column." if column else why_not_a_target(policy)):
        raise BadArgument({"target_policy": why})
    if policy and policy.features:
        fields |= _with_columns_read(preview_log(source, options), policy, fields)
    kind = "policy" if policy else "column" if column else "uniform"
    try:
        return (
            ColumnMapping.checked(**fields, targets=[column] if column else []),
            Target.checked(kind=kind, actions=actions, column=column, policy=policy),
        )
    except InvalidInput as refusal:
        problems = refusal.problems.items()
        raise BadArgument({_ARGUMENT_OF_FIELD.get(field, field): text for field, text in problems}) from None


def _left_to_the_format(preview: Table, fields: Mapping[str, Any]) -> dict[str, str]:
    roles = dict(preview.origin.roles)
    if any(map(fields.get, OUTCOME_ROLES)):
        roles.pop("cost", None)
    roles.pop("candidates", None)
    return {role: header for role, header in roles.items() if not fields.get(role)}


def _with_columns_read(preview: Table, policy: PolicySpec, fields: Mapping[str, Any]) -> dict[str, Any]:
    """The policy names its features, so their columns need not be named."""
    lists = {field: list(fields[field] or ()) for field in ("context", "action_features")}
    given = [*filter(None, map(fields.get, ROLES)), *lists["context"], *lists["action_features"]]
    taken = {match_key(feature_name(header)) for header in given}
    for name, feature in policy.features.items():
        headers = (
            [f"features.{name}", name] if feature.of_task else [f"context.{name}", f"features.{name}", name]
        )
        if match_key(name) not in taken and (header := preview.find(*headers)):
            lists["action_features" if feature.of_task else "context"].append(header)
    return lists
