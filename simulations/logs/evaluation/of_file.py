"""The evaluation of a file that is not stored: from the columns that its caller names to a log."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from io import BytesIO
from pathlib import Path
from typing import Any

from oo_admin.errors import InvalidInput
from oo_admin.tables.names import match_key
from oo_admin.tables.options import FROM_THE_FILE, ReadOptions
from oo_admin.tables.table import Table
from policies.algorithms.catalog import PolicySpec
from simulations.logs.evaluation.records import Target
from simulations.logs.evaluation.requirements import why_not_a_target
from simulations.logs.importer.exported import is_export, read_export
from simulations.logs.importer.features import feature_name
from simulations.logs.importer.log import Log
from simulations.logs.importer.mapping import OUTCOME_ROLES, ROLES, ColumnMapping
from simulations.logs.importer.read import preview_log, read_log

_ARGUMENT_OF_FIELD = {"targets": "target_column", "": "actions"}


class BadArgument(InvalidInput):
    """The fault is in what was asked, and not in the file."""


def log_and_target(
    source: bytes | Path,
    named: Mapping[str, Any],
    policy: PolicySpec | None,
    column: str | None,
    actions: int | None,
    options: ReadOptions = FROM_THE_FILE,
) -> tuple[Log, Target]:
    """`named` has fields of a mapping. The target is the `policy`, the `column`, or else uniform.

    Raises `InvalidInput`.
    """
    if column is not None and not str(column).strip():
        raise BadArgument({"target_column": "Name a column."})
    if policy and (why := "Give either this or a column." if column else why_not_a_target(policy)):
        raise BadArgument({"target_policy": why})
    with _as_arguments():
        kind = "policy" if policy else "column" if column else "uniform"
        target = Target.checked(kind=kind, actions=actions, column=column, policy=policy)
    if not (column or any(named.values())) and (exported := _exported(source)):
        return exported, target

    fields = dict(named)
    if not (fields["action"] and fields["propensity"] and any(map(fields.get, OUTCOME_ROLES))):
        fields |= _left_to_the_format(preview_log(source, options), fields)
    if not fields["action"]:
        problem = "Name the column of what was chosen. Only Vowpal Wabbit's logs and our exports need none."
        raise BadArgument({"action": problem})
    if policy and policy.features:
        fields |= _with_columns_read(preview_log(source, options), policy, fields)
    with _as_arguments():
        mapping = ColumnMapping.checked(**fields, targets=[column] if column else [])
    return read_log(source, mapping, options), target


@contextmanager
def _as_arguments() -> Iterator[None]:
    try:
        yield
    except InvalidInput as refusal:
        problems = refusal.problems.items()
        raise BadArgument({_ARGUMENT_OF_FIELD.get(field, field): text for field, text in problems}) from None


def _exported(source: bytes | Path) -> Log | None:
    """If it holds served decisions as the console exports them. The table reader explains a missing file."""
    with suppress(OSError), source.open("rb") if isinstance(source, Path) else BytesIO(source) as file:
        if is_export(file):
            file.seek(0)
            return read_export(file)
    return None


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
