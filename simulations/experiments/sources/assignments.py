"""A list of visitors, assigned under a plan. With an `outcome` column added, it is a results file."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from oo_admin.errors import InvalidInput
from oo_admin.tables.table import Table
from simulations.experiments.core.assignment import assign
from simulations.experiments.core.columns import Column, is_numeric
from simulations.experiments.core.data import RoundData
from simulations.experiments.core.plan import Plan
from simulations.experiments.sources.visitors import (
    CELL,
    PROPENSITY,
    TREATMENT,
    VISITOR_ID,
    is_about_results,
    read_covariates,
    read_visitor_ids,
)


def assign_visitors(
    table: Table, plan: Plan, earlier: Sequence[RoundData] = ()
) -> tuple[list[str], Iterator[tuple[Any, ...]]]:
    """A header and rows, in the list's order. Raises `InvalidInput` at once, not while rows are taken."""
    table.require(VISITOR_ID, *plan.covariates)
    if taken := next(filter(is_about_results, table.columns), None):
        holds = "A visitor list holds only ids and covariates"
        raise InvalidInput({"": f"{holds}. Remove or rename the column '{taken}'."})
    conditions = [each for segment in plan.segments for each in segment.conditions]
    ranged = sorted({each.covariate for each in conditions if each.is_range})
    covariates = read_covariates(table, {name: name in ranged for name in plan.covariates})
    for name in ranged:
        if not is_numeric(covariates[name]):
            covariates[name] = table.numbers(name)
    assignment = assign(plan, read_visitor_ids(table, earlier), covariates)

    columns = {
        VISITOR_ID: assignment.visitor_ids,
        CELL: assignment.cell,
        TREATMENT: assignment.treatment,
        **{PROPENSITY + name: np.round(each, 10) for name, each in assignment.propensities.items()},
        **assignment.covariates,
    }
    return list(columns), zip(*map(_cells, columns.values()), strict=True)


def _cells(column: Column) -> Iterator[Any]:
    """Whole numbers are written without a decimal point."""
    for value in column.tolist():
        if isinstance(value, float) and (math.isnan(value) or value.is_integer()):
            yield None if math.isnan(value) else int(value)
        else:
            yield value
