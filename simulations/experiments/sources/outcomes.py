"""A results file's outcomes, turned so that more is better."""

from collections.abc import Iterator

import numpy as np

from oo_admin.errors import InvalidInput
from oo_admin.tables.names import named_like_a_cost, quoted
from oo_admin.tables.table import Table
from policies.algorithms.arrays import Floats, Ints
from simulations.experiments.model.sample import LARGEST_OUTCOME
from simulations.experiments.sources.mapping import ResultsMapping

_SAY_WHICH = "Say whether more or less of it is better (--higher-is-better or --lower-is-better)."


def read_outcomes(table: Table, mapping: ResultsMapping, first: Ints) -> Floats:
    """[row], with each visitor's outcome in their `first` row. Raises `InvalidInput`."""
    header = mapping.outcome
    if mapping.better is None and named_like_a_cost(header):
        doubt = f"The outcome {quoted(header)} is named like a cost, which would reverse the advice."
        raise InvalidInput({"": f"{doubt} {_SAY_WHICH}"})
    outcome = table.numbers(header)
    if not mapping.empty_as_zero:
        remedy = "If these visitors did nothing, count empty outcomes as 0 (--empty-as-zero)."
        table.refuse(np.isnan(outcome), header, f"A number is needed. {remedy}")
    outcome = np.nan_to_num(outcome)
    too_large = f"An outcome must be within ±{LARGEST_OUTCOME:,.0f}."
    table.refuse(abs(outcome) > LARGEST_OUTCOME, header, too_large)

    merged, later = outcome.copy(), first != np.arange(len(first))
    if mapping.repeats in ("sum", "max"):
        (np.add if mapping.repeats == "sum" else np.maximum).at(merged, first[later], outcome[later])
    # Subtracted from zero, since negating 0 would give −0.
    return 0 - merged if mapping.better == "lower" else merged


def how_outcomes_were_read(table: Table, mapping: ResultsMapping, metric: str) -> Iterator[str]:
    """Warnings, which stay with the round."""
    if mapping.better == "lower":
        yield (
            f"Less is better, so an outcome is minus the column {quoted(mapping.outcome)}, "
            "and a lift above 0 is a fall in it."
        )
    elif mapping.better is None and named_like_a_cost(metric):
        yield f"The metric {quoted(metric)} is named like a cost, but more counts as better. {_SAY_WHICH}"
    if mapping.empty_as_zero and (count := np.isnan(table.numbers(mapping.outcome)).sum()):
        yield f"Empty outcomes count as 0: {count:,} of {len(table):,} rows."
