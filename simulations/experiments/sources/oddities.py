"""What is allowed in a results file, but may mislead. Each function yields warnings."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from oo_admin.tables.names import quoted
from oo_admin.tables.table import Table
from policies.algorithms.arrays import Ints
from simulations.experiments.core.assignment import propensities
from simulations.experiments.core.columns import Column, empties, first_text, is_numeric
from simulations.experiments.core.data import SUM_TOLERANCE, RoundData
from simulations.experiments.core.plan import Plan

_MERGED = {
    "first": "the first row counts",
    "sum": "the outcomes are added up",
    "max": "the largest outcome counts",
}
# Far under the least that a plan's floors give.
_TINY_CHANCE = 0.001
# With this many outcomes to expect, having none is no luck, and their median is steady.
_ENOUGH = 15
_OTHER_UNIT = 10


def of_visitors(
    table: Table, id_column: str, first: Ints, treatment: Column, repeats: str | None
) -> Iterator[str]:
    """`first` and `treatment` are [row], and `first` is the first row with that visitor."""
    if not id_column:
        yield "No column names the visitor, so each row counts as one. Repeats would overstate the certainty."
    if repeats and (again := first != np.arange(len(first))).any():
        count, where = len(set(first[again])), table.place(int(again.argmax())).lower()
        yield f"Visitors with several rows: {count:,}, as in {where}. For each, {_MERGED[repeats]}."
    if (mixed := treatment != treatment[first]).any():
        count, where = len(set(first[mixed])), table.place(int(mixed.argmax())).lower()
        yield f"Visitors with more than one treatment: {count:,}, as in {where}. The first one counts."


def of_propensities(data: RoundData, plan: Plan | None, place: Callable[[int], str]) -> Iterator[str]:
    """`place` names a visitor's row."""
    if plan and set(plan.covariates) <= data.covariates.keys():
        planned = propensities(plan, data.covariates, len(data))
        stated = np.array([data.propensities[name] for name in plan.treatments])
        if (differs := (abs(stated - planned) > SUM_TOLERANCE / 2).any(axis=0)).any():
            row = int(differs.argmax())
            ours, theirs = ("/".join(f"{each:.3g}" for each in both[:, row]) for both in (planned, stated))
            yield (
                f"{place(row)} has propensities of {theirs} for {'/'.join(plan.treatments)}, where the plan "
                f"gives {ours}. Rows that differ from the plan: {differs.sum():,}. The file's own are used."
            )
    own = np.select([data.treatment == name for name in data.propensities], list(data.propensities.values()))
    if own.min() < _TINY_CHANCE:
        weight = f"so it counts as much as {1 / own.min():,.0f} visitors"
        yield f"{place(int(own.argmin()))} got a treatment whose propensity was {own.min():.2g}, {weight}."


def of_outcomes(data: RoundData, earlier: Sequence[RoundData]) -> Iterator[str]:
    if len(data) > 1 and not np.ptp(data.outcome):
        yield f"Every outcome is {data.outcome[0]:g}, so no treatment can differ. Is it the right column?"
        return
    has_outcome = data.outcome != 0
    for name in data.propensities:
        own = has_outcome[data.treatment == name]
        if not own.any() and len(own) * has_outcome.mean() >= _ENOUGH:
            yield f"All {len(own):,} outcomes of {quoted(name)} are 0, unlike the others. Were they recorded?"
    if earlier:
        now, before = (abs(each.outcome[each.outcome != 0]) for each in (data, earlier[-1]))
        if min(len(now), len(before)) >= _ENOUGH:
            usual = np.median(now), np.median(before)
            if max(usual) >= _OTHER_UNIT * min(usual):
                yield f"A usual outcome is {usual[0]:g}, and was {usual[1]:g} before. Has its unit changed?"
            signs = [set(np.sign(each.outcome)) - {0} for each in (data, earlier[-1])]
            if signs[0].isdisjoint(signs[1]):
                yield (
                    "The outcomes have the opposite sign to those of the round before. "
                    "If less is better, say so for every round."
                )


def of_covariates(data: RoundData, earlier: Sequence[RoundData]) -> Iterator[str]:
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
