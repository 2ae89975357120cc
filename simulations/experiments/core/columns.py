"""A covariate's column: floats with NaN for empty, or strings with None for empty."""

import math
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from oo_admin.errors import InvalidInput
from policies.algorithms.arrays import Bools, Floats

Column: TypeAlias = NDArray[Any]
Values: TypeAlias = Sequence[Any] | NDArray[Any]


def as_column(name: str, values: Values, n_visitors: int) -> Column:
    """Numeric if every value is a number or empty. None, NaN and "" are all empty."""
    check_length(name, values, n_visitors)
    if isinstance(values, np.ndarray) and values.dtype.kind in "fiub":
        column = values.astype(float)
    else:
        cleaned = [None if _is_empty(value) else value for value in values]
        if not all(value is None or isinstance(value, Real | np.bool_) for value in cleaned):
            return np.array([_label(value) for value in cleaned], dtype=object)
        column = np.array(cleaned, dtype=float)
    if np.isinf(column).any():
        raise InvalidInput({name: "Must be finite or empty."})
    return column


def as_columns(covariates: Mapping[str, Values], n_visitors: int) -> dict[str, Column]:
    return {name: as_column(name, values, n_visitors) for name, values in covariates.items()}


def check_length(name: str, values: Values, n_visitors: int) -> None:
    if getattr(values, "ndim", 1) != 1 or len(values) != n_visitors:
        raise InvalidInput({name: f"Must have one value for each of the {n_visitors:,} visitors."})


def is_numeric(column: Column) -> bool:
    return column.dtype.kind == "f"


def empties(column: Column) -> Bools:
    return np.isnan(column) if is_numeric(column) else np.array([each is None for each in column], dtype=bool)


def as_labels(column: Column) -> Column:
    if not is_numeric(column):
        return column
    return np.array([None if math.isnan(each) else _label(each) for each in column], dtype=object)


def as_numbers(column: Column) -> Floats:
    """NaN where the value is empty or no number."""
    return column if is_numeric(column) else np.array([_number(each) for each in column], dtype=float)


def first_text(column: Column) -> str | None:
    """The first value that is neither empty nor a number."""
    texts = column[np.isnan(as_numbers(column)) & ~empties(column)]
    return texts[0] if len(texts) else None


def joined(parts: Sequence[Column]) -> Column:
    """One column for several rounds. It is numeric if some round gave numbers and none gave words."""
    filled = [part for part in parts if not empties(part).all()]
    numeric = any(map(is_numeric, filled)) and all(first_text(part) is None for part in filled)
    return np.concatenate([as_numbers(part) if numeric else as_labels(part) for part in parts])


def _is_empty(value: object) -> bool:
    return value is None or value == "" or (isinstance(value, float | np.floating) and math.isnan(value))


def _label(value: object) -> str | None:
    if value is None:
        return None
    return f"{value:.15g}" if isinstance(value, float) else str(value)


def _number(label: str | None) -> float:
    try:
        return math.nan if label is None else float(label)
    except ValueError:
        return math.nan
