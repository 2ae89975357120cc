"""A list of visitors, assigned under a plan. With an `outcome` column added, it is a results file."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from oo_admin.errors import InvalidInput
from oo_admin.tables.table import Table
from oo_admin.text import Verbatim
from simulations.experiments.core.assignment import assign
from simulations.experiments.core.columns import is_numeric
from simulations.experiments.core.data import RoundData
from simulations.experiments.core.plan import Plan
from simulations.experiments.sources.mapping import CELL, PROPENSITY, TREATMENT, VISITOR_ID
from simulations.experiments.sources.visitors import (
    first_rows,
    is_about_results,
    known_categories,
    other_columns,
    read_covariates,
    read_visitor_ids,
    refuse_repeats,
)


def assign_visitors(
    table: Table, plan: Plan, earlier: Sequence[RoundData] = ()
) -> tuple[list[str], Iterator[tuple[Any, ...]]]:
    """A header and rows, in the list's order. Raises `InvalidInput` at once, not while rows are taken."""
    plan.require_every_treatment()
    table.require(VISITOR_ID, *plan.covariates)
    if taken := next(filter(is_about_results, table.columns), None):
        holds = "A visitor list holds only ids and covariates"
        raise InvalidInput({"": f"{holds}. Remove or rename the column '{taken}'."})
    known = known_categories(earlier)
    conditions = [each for segment in plan.segments for each in segment.conditions]
    for each in conditions:
        known.setdefault(each.covariate, set()).update(each.one_of or (), each.none_of)
    covariates = read_covariates(table, other_columns(table, VISITOR_ID), known)
    for name in sorted({each.covariate for each in conditions if each.is_range}):
        if not is_numeric(covariates[name]):
            covariates[name] = table.numbers(name)
    ids = read_visitor_ids(table, VISITOR_ID, earlier)
    refuse_repeats(table, VISITOR_ID, first_rows(ids))
    assignment = assign(plan, ids, covariates)

    def as_sent(name: str) -> Iterable[Verbatim | None]:
        return (Verbatim(text) if text else None for text in table.verbatim(name))

    columns = {
        VISITOR_ID: as_sent(VISITOR_ID),
        CELL: assignment.cell,
        TREATMENT: assignment.treatment,
        **{PROPENSITY + name: np.round(each, 10).tolist() for name, each in assignment.propensities.items()},
        **{name: as_sent(name) for name in covariates},
    }
    return list(columns), zip(*columns.values(), strict=True)
