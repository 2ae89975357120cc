"""Visitors assigned under a plan, with the exact chance of each treatment."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from oo_admin.errors import InvalidInput
from policies.algorithms.arrays import Floats, Ints
from simulations.experiments.core.columns import Column, Values, as_columns, first_text
from simulations.experiments.core.conditions import members
from simulations.experiments.core.data import CELLS, RoundData, distinct_ids
from simulations.experiments.core.plan import Plan


@dataclass(frozen=True, eq=False)
class Assignment:
    """Every array is `[visitor]`."""

    plan: Plan
    visitor_ids: Column
    covariates: Mapping[str, Column]
    cell: Column
    treatment: Column
    propensities: Mapping[str, Floats]

    def observed(self, outcome: Values, truth: Mapping[str, Values] | None = None) -> RoundData:
        return RoundData(
            experiment_id=self.plan.experiment_id,
            metric=self.plan.metric,
            visitor_ids=self.visitor_ids,
            covariates=self.covariates,
            cell=self.cell,
            treatment=self.treatment,
            outcome=outcome,
            propensities=self.propensities,
            truth=truth,
        )


def assign(plan: Plan, visitor_ids: Values, covariates: Mapping[str, Values]) -> Assignment:
    """Draw a cell, then a treatment within it, from the plan's seed and the visitor's id alone.

    `covariates` has a column by name for the `visitor_ids`, and must hold those in `plan.covariates`.
    The result has `cell`, `treatment` and `propensities`, and `observed` turns it into a `RoundData`.

    A propensity is the chance of the treatment given the covariates, before the cell is drawn.
    Within the Control cell it would be 0 or 1, which says nothing about whom the control is compared with.

    >>> experiment = sequential_experiment(generator=visit, schedule=[200], treatments=["a", "b"])
    >>> visitors = assign(experiment.next_recommendation, ["u1", "u2"], {"age": [31, 58]})
    >>> visitors.propensities["b"].tolist()
    [0.25, 0.25]
    """
    ids = distinct_ids(visitor_ids)
    columns = as_columns(covariates, len(ids))
    _check_covariates(plan, columns)
    within = _chances_within_cells(plan, columns, len(ids))
    weights = _cell_weights(plan)
    for_cell, for_treatment = _uniforms(plan, ids)
    cell = _pick(weights[:, None], for_cell)
    treatment = _pick(within[cell, :, np.arange(len(ids))].T, for_treatment)
    return Assignment(
        plan=plan,
        visitor_ids=ids,
        covariates=columns,
        cell=np.array(CELLS, dtype=object)[cell],
        treatment=np.array(plan.treatments, dtype=object)[treatment],
        propensities=dict(zip(plan.treatments, propensities(plan, columns, len(ids)), strict=True)),
    )


def propensities(plan: Plan, covariates: Mapping[str, Column], n_visitors: int) -> Floats:
    """`[treatment, visitor]`"""
    within = _chances_within_cells(plan, covariates, n_visitors)
    return np.minimum(np.tensordot(_cell_weights(plan), within, axes=1), 1.0)


def _check_covariates(plan: Plan, columns: Mapping[str, Column]) -> None:
    for name in plan.covariates:
        if name not in columns:
            raise InvalidInput({name: "The plan's segments need this covariate, and it is missing."})
    ranged = {each.covariate for segment in plan.segments for each in segment.conditions if each.is_range}
    for name in sorted(ranged):
        if (text := first_text(columns[name])) is not None:
            raise InvalidInput({name: f"The plan's segments need a number here, not '{text}'."})


def _cell_weights(plan: Plan) -> Floats:
    weights: Floats = np.array([plan.cells[cell] for cell in CELLS]) / sum(plan.cells.values())
    return weights


def _chances_within_cells(plan: Plan, covariates: Mapping[str, Column], n_visitors: int) -> Floats:
    """`[cell, treatment, visitor]`"""
    chances = np.zeros((len(CELLS), len(plan.treatments), n_visitors))
    control, explore, optimized = chances
    control[0] = 1
    explore[:] = [[plan.explore[name]] for name in plan.treatments]
    for segment in plan.segments:
        inside = members(segment.conditions, covariates, n_visitors)
        optimized[:, inside] = [[segment.shares[name]] for name in plan.treatments]
    return chances


def _uniforms(plan: Plan, ids: Column) -> Floats:
    """`[2, visitor]`. The experiment's id is left out, so that a rerun with the same seed repeats."""
    digests = b"".join(hashlib.sha256(f"{plan.seed}:{each}".encode()).digest()[:8] for each in ids)
    uniforms: Floats = np.frombuffer(digests, dtype=">u4").reshape(-1, 2).T / 2.0**32
    return uniforms


def _pick(chances: Floats, uniforms: Floats) -> Ints:
    """From `[option, visitor]`. An option with no chance is never picked, whatever the rounding."""
    ends = chances.cumsum(axis=0)
    picked: Ints = (uniforms >= ends / ends[-1]).sum(axis=0)
    return picked
