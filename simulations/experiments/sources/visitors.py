"""What a visitor list and a results file share: ids and covariates. Every refusal is `InvalidInput`."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from oo_admin.tables.names import column_key, match_key
from oo_admin.tables.table import Categories, Table
from simulations.experiments.core.columns import Column
from simulations.experiments.core.data import RoundData

VISITOR_ID, CELL, TREATMENT, OUTCOME = "visitor_id", "cell", "treatment", "outcome"
PROPENSITY = "propensity_"

# A download has an apostrophe before text that a spreadsheet would take for a formula.
_GUARD = re.compile(r"^'(?=\s*[=+\-@])")


def unguarded(text: str) -> str:
    return _GUARD.sub("", text)


def is_propensity(header: str) -> bool:
    return column_key(header).startswith(PROPENSITY)


def is_about_results(header: str) -> bool:
    return match_key(header) in (CELL, TREATMENT, OUTCOME) or is_propensity(header)


def read_visitor_ids(table: Table, earlier: Sequence[RoundData]) -> Column:
    ids = np.array([unguarded(text) for text in table.text(VISITOR_ID, required=True)], dtype=object)
    first_rows: dict[str, int] = {}
    first = np.array([first_rows.setdefault(visitor, row) for row, visitor in enumerate(ids)])
    if (repeated := first != np.arange(len(ids))).any():
        where = table.place(int(first[repeated.argmax()])).lower()
        table.refuse(repeated, VISITOR_ID, f"That visitor is in {where} too, and may take part only once.")
    for data in earlier:
        seen = set(data.visitor_ids)
        again = np.array([visitor in seen for visitor in ids])
        table.refuse(again, VISITOR_ID, "That visitor was in an earlier round, and may take part only once.")
    return ids


def read_covariates(table: Table, known: Mapping[str, bool]) -> dict[str, Column]:
    """`known` says of each covariate met before whether it was numeric.

    Those keep their names, and all are sorted, so that the headers' case and order change no result.
    """
    spellings = {match_key(name): name for name in known}
    names = [
        spellings.get(match_key(header), column_key(header))
        for header in table.columns
        if not is_about_results(header) and header != table.find(VISITOR_ID)
    ]
    return {name: _covariate(table, name, known.get(name, True)) for name in sorted(names)}


def _covariate(table: Table, name: str, may_be_numeric: bool) -> Column:
    values = table.covariate(name)
    if not isinstance(values, Categories):
        if may_be_numeric:
            return values
        # Yes and no alone are read as 1 and 0, but they are still categories after a round with "maybe".
        words = table.categories(name)
        if not all(map(str.isalpha, words.labels)):
            return values
        values = words
    labels: Column = np.array([*map(unguarded, values.labels), None], dtype=object)[values.codes]
    return labels
