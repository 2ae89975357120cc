"""From a round's results file to its data. Every refusal is `InvalidInput`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from oo_admin.errors import InvalidInput, did_you_mean
from oo_admin.tables.names import column_key, match_key, quoted
from oo_admin.tables.table import Categories, Table
from policies.algorithms.arrays import Floats, Ints
from simulations.experiments.core.checks import check_capacity, misfits
from simulations.experiments.core.columns import Column
from simulations.experiments.core.data import CELLS, SUM_TOLERANCE, RoundData
from simulations.experiments.core.plan import Plan
from simulations.experiments.core.settings import MAX_TREATMENTS
from simulations.experiments.sources import oddities
from simulations.experiments.sources.mapping import (
    AS_ASSIGNED,
    CELL,
    OUTCOME,
    PROPENSITY,
    TREATMENT,
    VISITOR_ID,
    ResultsMapping,
)
from simulations.experiments.sources.outcomes import how_outcomes_were_read, read_outcomes
from simulations.experiments.sources.visitors import (
    first_rows,
    is_about_results,
    is_propensity,
    known_categories,
    other_columns,
    read_covariates,
    read_visitor_ids,
    refuse_repeats,
    unguarded,
)

_OTHER_SPELLINGS = {"optimised": "optimized"}
_ID_NAMES = (VISITOR_ID, "user_id", "customer_id", "player_id", "visitor", "user", "uid", "id")
# A name with this many times fewer rows than another did not get an equal share.
_STRAY = 20


@dataclass(frozen=True)
class Results:
    data: RoundData
    rows: Ints  # [visitor]: indexes into the table
    count_warnings: tuple[str, ...]  # the step finds these again
    file_warnings: tuple[str, ...]

    @property
    def warnings(self) -> tuple[str, ...]:
        return (*self.count_warnings, *self.file_warnings)


def read_results(
    table: Table,
    plan: Plan,
    earlier: Sequence[RoundData] = (),
    mapping: ResultsMapping = AS_ASSIGNED,
    *,
    planned: bool = True,
) -> Results:
    """A round that was not `planned` here, or has a stated split, ran under cells and chances of its own."""
    _require_columns(table, mapping)
    id_column = visitor_column(table, mapping)
    headers = _covariate_headers(table, mapping, id_column)
    n_earlier = sum(map(len, earlier))
    if not mapping.repeats:
        check_capacity(n_earlier + len(table), len(plan.treatments), len(headers))
    ids = read_visitor_ids(table, id_column, earlier) if id_column else _row_ids(table, len(earlier))
    first = first_rows(ids)
    rows = np.unique(first)
    if mapping.repeats:
        check_capacity(n_earlier + len(rows), len(plan.treatments), len(headers))
    else:
        remedy = " Say what to do with such rows (--repeats first, sum or max)." if mapping.split else ""
        refuse_repeats(table, id_column, first, remedy)

    rule = "The treatments are" if mapping.split else "The treatments, each with a propensity column, are"
    treatment = _one_of(table, mapping.treatment, plan.treatments, {}, rule)
    outcome = read_outcomes(table, mapping, first)
    if mapping.split:
        cell = np.full(len(table), "explore", dtype=object)
        chances = _chances_of_split(table, mapping.shares(plan.treatments))
    else:
        cell = _one_of(table, CELL, CELLS, _OTHER_SPELLINGS, "The cells are")
        chances = _propensities(table, plan.treatments, treatment)
    covariates = read_covariates(table, headers, known_categories(earlier))
    data = RoundData(
        experiment_id=plan.experiment_id,
        metric=plan.metric,
        visitor_ids=ids[rows],
        covariates={name: column[rows] for name, column in covariates.items()},
        cell=cell[rows],
        treatment=treatment[rows],
        outcome=outcome[rows],
        propensities={name: chance[rows] for name, chance in chances.items()},
    )
    if not id_column:
        _refuse_rows_seen_before(data, earlier)

    planned = planned and not mapping.split
    warnings = [
        *oddities.of_visitors(table, id_column, first, treatment, mapping.repeats),
        *oddities.of_propensities(data, plan if planned else None, lambda index: table.place(rows[index])),
        *how_outcomes_were_read(table, mapping, plan.metric),
        *oddities.of_outcomes(data, earlier),
        *oddities.of_covariates(data, earlier),
    ]
    if not planned:
        plan = plan.model_copy(update={"cells": {name: float(np.mean(data.cell == name)) for name in CELLS}})
    return Results(data, rows, tuple(misfits(plan, data)), tuple(warnings))


def is_as_assigned(table: Table) -> bool:
    """Whether it has the columns of the assignments and an outcome, and so needs no mapping."""
    named = all(name in table for name in (VISITOR_ID, CELL, TREATMENT, OUTCOME))
    return named and any(map(is_propensity, table.columns))


def visitor_column(table: Table, mapping: ResultsMapping) -> str:
    """Empty if the file has none."""
    if mapping.visitor is not None:
        return mapping.visitor
    taken = set(map(match_key, (mapping.treatment, mapping.outcome, *(mapping.covariates or ()))))
    return table.find(*(name for name in _ID_NAMES if match_key(name) not in taken)) or ""


def treatments_in(table: Table, control: str, mapping: ResultsMapping = AS_ASSIGNED) -> tuple[str, ...]:
    """Those with a propensity column or a share, spelt as in most rows: the control, then the others."""
    _require_columns(table, mapping)
    given = table.categories(mapping.treatment, required=True)
    if mapping.split:
        _refuse_stray_treatments(table, given, mapping)
    by_use = [unguarded(given.labels[code]) for code in np.bincount(given.codes).argsort(kind="stable")]
    spellings = {match_key(name): name for name in by_use}
    listed = sorted(spellings.values())[:MAX_TREATMENTS]
    suffixes = (column_key(each).removeprefix(PROPENSITY) for each in table.columns if is_propensity(each))
    named = spellings.values() if mapping.split else suffixes
    names = {match_key(name): spellings.get(match_key(name), name) for name in named}
    if match_key(control) not in names | spellings:
        hint = f"The treatments are: {', '.join(listed)}.{did_you_mean(control, listed)}"
        raise InvalidInput({"": f"The control {quoted(control)} is not in the file. {hint}"})
    if not mapping.split:
        table.require(*(PROPENSITY + name for name in (listed if len(names) < 2 else ())))
        table.require(PROPENSITY + control)
    if not 2 <= len(names) <= MAX_TREATMENTS:
        count = (
            f"from 2 to {MAX_TREATMENTS} treatments, the control included, and the file has {len(names):,}"
        )
        raise InvalidInput({"": f"An experiment needs {count}."})
    return (names.pop(match_key(control)), *(names[key] for key in sorted(names)))


def _refuse_stray_treatments(table: Table, given: Categories, mapping: ResultsMapping) -> None:
    """Under a split the rows name the treatments, so a slip of the keyboard would become one."""
    names = [unguarded(label) for label in given.labels]
    _, first, same = np.unique(list(map(match_key, names)), return_index=True, return_inverse=True)
    counts = np.bincount(same[given.codes])
    rare = counts * _STRAY < counts.max()
    if (~rare).sum() < 2:
        return
    stray = rare & ~np.array([mapping.states_share_of(names[index]) for index in first])
    if (rows := stray[same[given.codes]]).any():
        hint = did_you_mean(names[given.codes[rows.argmax()]], [names[index] for index in first[~rare]])
        advice = "Correct it or, if it is a treatment, state each one's share."
        table.refuse(rows, mapping.treatment, f"Too few rows have that to fit the split.{hint} {advice}")


def _require_columns(table: Table, mapping: ResultsMapping) -> None:
    table.require(*filter(None, (mapping.visitor, *(mapping.covariates or ()))))
    has_chances = bool(mapping.split) or any(map(is_propensity, table.columns))
    remedies = []
    if mapping.treatment not in table or mapping.outcome not in table:
        remedies.append("Say which column is what (--visitor, --treatment, --outcome).")
    if not has_chances:
        remedies.append("A file without cell and propensity columns needs its split stated (--split equal).")
    try:
        table.require(mapping.treatment, mapping.outcome, *(() if mapping.split else (CELL,)))
        if not has_chances:
            raise InvalidInput({"": "The file has no propensity columns."})
    except InvalidInput as refusal:
        raise InvalidInput({"": " ".join([refusal.reasons, *remedies])}) from None


def _covariate_headers(table: Table, mapping: ResultsMapping, id_column: str) -> Sequence[str]:
    if mapping.covariates is None:
        return other_columns(table, id_column, mapping.treatment, mapping.outcome)
    if reserved := next(filter(is_about_results, mapping.covariates), None):
        raise InvalidInput({"covariates": f"Rename the column {quoted(reserved)} to make it a covariate."})
    return mapping.covariates


def _row_ids(table: Table, round_index: int) -> Column:
    later = f" of round {round_index + 1}" if round_index else ""
    return np.array([table.place(index).lower() + later for index in range(len(table))], dtype=object)


def _refuse_rows_seen_before(data: RoundData, earlier: Sequence[RoundData]) -> None:
    """Without ids, this is all that stops one export from counting twice."""
    for number, before in enumerate(earlier, start=1):
        n = min(len(data), len(before))
        if (data.treatment[:n] == before.treatment[:n]).all() and (
            data.outcome[:n] == before.outcome[:n]
        ).all():
            once = "A visitor may take part only once."
            raise InvalidInput({"": f"The first {n:,} rows are those of round {number}. {once}"})


def _chances_of_split(table: Table, shares: Mapping[str, float]) -> dict[str, Floats]:
    for name, share in shares.items():
        if (column := PROPENSITY + name) in table:
            differs = abs(table.numbers(column) - share) > SUM_TOLERANCE
            table.refuse(
                differs, column, f"The split says {share:.4g}. State no split, or remove the column."
            )
    return {name: np.full(len(table), share) for name, share in shares.items()}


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
