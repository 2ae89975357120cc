"""What a visitor list and a results file share: ids and covariates. Every refusal is `InvalidInput`."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np

from oo_admin.tables.names import column_key, match_key
from oo_admin.tables.table import Categories, Table
from policies.algorithms.arrays import Ints
from simulations.experiments.core.columns import Column, is_numeric
from simulations.experiments.core.data import RoundData
from simulations.experiments.sources.mapping import CELL, OUTCOME, PROPENSITY, TREATMENT

# A download has an apostrophe before text that a spreadsheet would take for a formula.
_GUARD = re.compile(r"^'(?=\s*[=+\-@])")

# A column of ids that had a gap is often saved as floats.
_AS_FLOAT = re.compile(r"^(\d+)[.,]0$")


def unguarded(text: str) -> str:
    return _GUARD.sub("", text)


def is_propensity(header: str) -> bool:
    return column_key(header).startswith(PROPENSITY)


def is_about_results(header: str) -> bool:
    return match_key(header) in (CELL, TREATMENT, OUTCOME) or is_propensity(header)


def other_columns(table: Table, *taken: str) -> list[str]:
    """The headers that can be covariates."""
    keys = set(map(match_key, taken))
    return [each for each in table.columns if not is_about_results(each) and match_key(each) not in keys]


def read_visitor_ids(table: Table, column: str, earlier: Sequence[RoundData]) -> Column:
    given = table.ids(column)
    ids: Column = np.array([unguarded(label) for label in given.labels], dtype=object)[given.codes]
    for data in earlier:
        seen = set(map(_identity, data.visitor_ids))
        again = np.array([_identity(visitor) in seen for visitor in ids])
        table.refuse(again, column, "That visitor was in an earlier round, and may take part only once.")
    return ids


def first_rows(ids: Column) -> Ints:
    """For each row, the first that has its visitor."""
    rows: dict[str, int] = {}
    return np.array([rows.setdefault(_identity(visitor), row) for row, visitor in enumerate(ids)])


def _identity(visitor: str) -> str:
    """`1000.0` is the visitor `1000`. Ids themselves stay as they were sent."""
    return number[1] if (number := _AS_FLOAT.match(visitor)) else visitor


def refuse_repeats(table: Table, column: str, first: Ints, remedy: str = "") -> None:
    if (repeated := first != np.arange(len(first))).any():
        where = table.place(int(first[repeated.argmax()])).lower()
        table.refuse(
            repeated, column, f"That visitor is in {where} too, and may take part only once.{remedy}"
        )


def known_categories(earlier: Sequence[RoundData]) -> dict[str, set[str]]:
    """For each covariate met before. A numeric one has none."""
    known: dict[str, set[str]] = {}
    for data in earlier:
        for name, column in data.covariates.items():
            known.setdefault(name, set()).update(() if is_numeric(column) else filter(None, column))
    return known


def covariate_names(headers: Iterable[str], known: Iterable[str]) -> list[str]:
    """Those met before keep their names. All are sorted, so that headers' case and order change no result."""
    spellings = {match_key(name): name for name in known}
    return sorted({spellings.get(match_key(header), column_key(header)) for header in headers})


def read_covariates(
    table: Table, headers: Iterable[str], known: Mapping[str, Collection[str]]
) -> dict[str, Column]:
    """`known` is as from `known_categories`."""
    return {name: _covariate(table, name, known.get(name, ())) for name in covariate_names(headers, known)}


def _covariate(table: Table, name: str, known: Collection[str]) -> Column:
    values = table.covariate(name)
    if not isinstance(values, Categories) and not known:
        return values
    words = table.categories(name, keep_words=True)
    # Yes, no and 2.10 alone are read as numbers, but they stay categories after a round with "maybe".
    is_categorical = any(label in known for label in words.labels) or all(map(str.isalpha, words.labels))
    if not isinstance(values, Categories) and not is_categorical:
        return values
    labels: Column = np.array([*map(unguarded, words.labels), None], dtype=object)[words.codes]
    return labels
