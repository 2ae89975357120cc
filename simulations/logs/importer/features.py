"""A team's own features, from a file's columns and from the fields of candidates."""

import re
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oo_admin.tables import cells as cell
from oo_admin.tables.names import match_key
from oo_admin.tables.table import Table
from policies.algorithms.feature_list import DEFAULT_FEATURES, WIRE_NAMES
from simulations.logs.importer.log import Categories, Column, Flags

# Of the context, and as many again of the candidates.
MAX_KEPT = 100

_PREFIX = re.compile(r"^(?:(?:context|ctx|features)\.)+(?=.)", re.IGNORECASE)
_DEFAULT_KEYS = {match_key(name) for name in (*DEFAULT_FEATURES, *WIRE_NAMES.values())}


def feature_name(header: str) -> str:
    """
    >>> feature_name("context.commuting"), feature_name("device.os")
    ('commuting', 'device.os')
    """
    return _PREFIX.sub("", header)


def is_default(name: str) -> bool:
    return match_key(name) in _DEFAULT_KEYS


def headers_by_name(headers: Iterable[str]) -> dict[str, str]:
    """Default features have columns of their own. Where two headers give one name, they stay as they are."""
    names = {header: feature_name(header) for header in headers}
    keys = [match_key(name) for name in names.values()]
    return {
        name if keys.count(match_key(name)) == 1 else header: header
        for header, name in names.items()
        if not is_default(name)
    }


def read_feature(table: Table, header: str) -> Column:
    values = table.covariate(header)
    if isinstance(values, Categories):
        # A channel may well be "none".
        return table.categories(header, keep_words=True)
    known = ~np.isnan(values)
    zero_or_one = known.any() and np.isin(values[known], (0, 1)).all()
    if zero_or_one and all(label.isalpha() for label in table.categories(header).labels):
        return Flags(np.where(known, values, -1).astype(np.int8))
    return values


def typed_feature(cells: pa.ChunkedArray) -> Column | None:
    """From values that have the types of JSON. None unless they are scalars."""
    kind = cells.type.value_type if pa.types.is_dictionary(cells.type) else cells.type
    if cells.null_count == len(cells):
        return None
    if pa.types.is_boolean(kind):
        return Flags(np.array(cells.cast(pa.int8()).fill_null(-1)))
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        numbers = cells.cast(pa.float64(), safe=False)
        return np.array(pc.if_else(pc.is_finite(numbers), numbers, None), np.float64)
    if pa.types.is_string(kind) or pa.types.is_large_string(kind):
        return cell.as_categories(cells)
    return None
