"""From a round's results file to its data. Every refusal is `InvalidInput`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from oo_admin.errors import InvalidInput, did_you_mean
from oo_admin.tables.names import column_key, match_key, quoted
from oo_admin.tables.table import Table
from policies.algorithms.arrays import Floats
from simulations.experiments.core.checks import misfits
from simulations.experiments.core.columns import Column, empties, first_text, is_numeric
from simulations.experiments.core.data import CELLS, SUM_TOLERANCE, RoundData
from simulations.experiments.core.plan import Plan
from simulations.experiments.core.settings import MAX_TREATMENTS
from simulations.experiments.sources.visitors import (
    CELL,
    OUTCOME,
    PROPENSITY,
    TREATMENT,
    VISITOR_ID,
    is_propensity,
    read_covariates,
    read_visitor_ids,
    unguarded,
)

_OTHER_SPELLINGS = {"optimised": "optimized"}


@dataclass(frozen=True)
class Results:
    data: RoundData
    count_warnings: tuple[str, ...]  # the step finds these again
    covariate_warnings: tuple[str, ...]

    @property
    def warnings(self) -> tuple[str, ...]:
        return (*self.count_warnings, *self.covariate_warnings)


def read_results(
    table: Table, plan: Plan, earlier: Sequence[RoundData] = (), *, planned: bool = True
) -> Results:
    """A round that was not `planned` here ran under cells of its own, so their sizes are not questioned."""
    table.require(VISITOR_ID, CELL, TREATMENT, OUTCOME)
    visitor_ids = read_visitor_ids(table, earlier)
    cell = _one_of(table, CELL, CELLS, _OTHER_SPELLINGS, "The cells are")
    treatment = _one_of(
        table, TREATMENT, plan.treatments, {}, "The treatments, each with a propensity column, are"
    )
    outcome = table.numbers(OUTCOME, required=True)
    known = {name: is_numeric(column) for each in earlier for name, column in each.covariates.items()}
    data = RoundData(
        experiment_id=plan.experiment_id,
        metric=plan.metric,
        visitor_ids=visitor_ids,
        covariates=read_covariates(table, known),
        cell=cell,
        treatment=treatment,
        outcome=outcome,
        propensities=_propensities(table, plan.treatments, treatment),
    )
    if not planned:
        plan = plan.model_copy(update={"cells": {name: float(np.mean(cell == name)) for name in CELLS}})
    return Results(data, tuple(misfits(plan, data)), tuple(_odd_covariates(data, earlier)))


def treatments_in(table: Table, control: str) -> tuple[str, ...]:
    """Those with a propensity column, spelt as in most rows: the control, then the others in order."""
    table.require(VISITOR_ID, CELL, TREATMENT, OUTCOME)
    given = table.categories(TREATMENT, required=True)
    by_use = [unguarded(given.labels[code]) for code in np.bincount(given.codes).argsort(kind="stable")]
    spellings = {match_key(name): name for name in by_use}
    suffixes = (column_key(each).removeprefix(PROPENSITY) for each in table.columns if is_propensity(each))
    names = {match_key(suffix): spellings.get(match_key(suffix), suffix) for suffix in suffixes}
    if match_key(control) not in names | spellings:
        listed = sorted(spellings.values())[:MAX_TREATMENTS]
        hint = f"The treatments are: {', '.join(listed)}.{did_you_mean(control, listed)}"
        raise InvalidInput({"": f"The control {quoted(control)} is not in the file. {hint}"})
    table.require(PROPENSITY + control)
    if len(names) < 2:
        table.require(*(PROPENSITY + name for name in sorted(spellings.values())[:MAX_TREATMENTS]))
    if not 2 <= len(names) <= MAX_TREATMENTS:
        count = f"from 2 to {MAX_TREATMENTS} treatments, the control included, and the file has {len(names)}"
        raise InvalidInput({"": f"An experiment needs {count}."})
    return (names.pop(match_key(control)), *(names[key] for key in sorted(names)))


def _one_of(table: Table, column: str, names: Sequence[str], aliases: Mapping[str, str], rule: str) -> Column:
    known = {**aliases, **{match_key(name): name for name in names}}
    found = table.categories(column, required=True)
    matched = [known.get(match_key(unguarded(label)), "") for label in found.labels]
    values: Column = np.array(matched, dtype=object)[found.codes]
    if (unknown := values == "").any():
        hint = did_you_mean(found.labels[found.codes[unknown.argmax()]], names)
        table.refuse(unknown, column, f"{rule} {', '.join(names)}.{hint}")
    return values


def _propensities(table: Table, treatments: Sequence[str], given: Column) -> dict[str, Floats]:
    columns = {name: PROPENSITY + name for name in treatments}
    table.require(*columns.values())
    for header in table.columns:
        if is_propensity(header) and header not in map(table.find, columns.values()):
            stray = f"The column {quoted(header)} is for none of the treatments ({', '.join(treatments)})."
            raise InvalidInput({"": f"{stray} Remove it, or rename it if it is a covariate."})

    chances: dict[str, Floats] = {
        name: table.numbers(column, required=True) for name, column in columns.items()
    }
    for name, chance in chances.items():
        table.refuse((chance < 0) | (chance > 1), columns[name], "A propensity must be from 0 to 1.")
        impossible = (chance == 0) & (given == name)
        table.refuse(impossible, columns[name], "The visitor got this treatment, so its chance was above 0.")
    total = np.sum(list(chances.values()), axis=0)
    if (off := abs(total - 1) > SUM_TOLERANCE + 1e-9).any():
        message = f"The row's propensities must sum to 1, not {total[off.argmax()]:.4g}."
        table.refuse(off, columns[treatments[-1]], message)
    return chances


def _odd_covariates(data: RoundData, earlier: Sequence[RoundData]) -> Iterator[str]:
    for name, column in data.covariates.items():
        columns = [column, *(each.covariates[name] for each in earlier if name in each.covariates)]
        labels = {label for each in columns if not is_numeric(each) for label in each if label}
        for label, following in pairwise(sorted(labels, key=lambda label: (label.casefold(), label))):
            if label.casefold() == following.casefold():
                yield f"The covariate '{name}' has {quoted(label)} and {quoted(following)}: two categories."
                break
    if earlier:
        before, now = earlier[-1].covariates.keys(), data.covariates.keys()
        for name in sorted(before - now):
            yield f"The covariate '{name}' is missing from this round, and counts as empty."
        for name in sorted(now - before):
            yield f"The last round had no covariate '{name}'. It counts as empty for that round's visitors."
        for name in sorted(now & before):
            old, new = earlier[-1].covariates[name], data.covariates[name]
            if is_numeric(old) and not empties(old).all() and (word := first_text(new)) is not None:
                yield f"The covariate '{name}' was numeric. With {quoted(word)} in it, it is categorical."
