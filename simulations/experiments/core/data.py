"""What one round observed."""

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from oo_admin.errors import InvalidInput
from policies.algorithms.arrays import Bools, Floats
from simulations.experiments.core.columns import Column, Values, as_columns, check_length

CELLS = ("control", "explore", "optimized")
# Propensities may have been rounded on their way through a spreadsheet.
SUM_TOLERANCE = 0.02
_FORMAT = 1


@dataclass(frozen=True, init=False, eq=False, repr=False)
class RoundData:
    """What one round observed. Every array is `[visitor]`, a copy of what was given, and read-only.

    Args:
        experiment_id, metric: Those of the round's plan.
        visitor_ids: Each may appear once in an experiment.
        covariates: By name, numbers or text that were known before the assignment.
        cell, treatment: The names of those that each visitor got.
        outcome: Any finite number, a negative one too.
        propensities: By treatment, its chance for each visitor, over all cells together.
        truth: By treatment, each visitor's expected outcome, where a simulation knows it.

    >>> RoundData(
    ...     experiment_id="checkout", metric="outcome", visitor_ids=["u1", "u2"],
    ...     covariates={"age": [31, 58]}, cell=["control", "explore"], treatment=["a", "b"], outcome=[0, 1],
    ...     propensities={"a": [0.75, 0.75], "b": [0.25, 0.25]},
    ... )
    <RoundData of 'checkout': 2 visitors>
    """

    experiment_id: str
    metric: str
    visitor_ids: Column
    covariates: Mapping[str, Column]
    cell: Column
    treatment: Column
    outcome: Floats
    propensities: Mapping[str, Floats]  # by treatment: its chance for this visitor, over all cells
    truth: Mapping[str, Floats] | None  # by treatment: the expected outcome, given the covariates

    def __init__(
        self,
        *,
        experiment_id: str,
        metric: str,
        visitor_ids: Values,
        covariates: Mapping[str, Values],
        cell: Values,
        treatment: Values,
        outcome: Values,
        propensities: Mapping[str, Values],
        truth: Mapping[str, Values] | None = None,
    ) -> None:
        n = len(visitor_ids)
        if n == 0:
            raise InvalidInput({"visitor_ids": "A round needs at least one visitor."})
        vars(self).update(
            experiment_id=experiment_id,
            metric=metric,
            visitor_ids=distinct_ids(visitor_ids),
            covariates={name: _frozen(column) for name, column in as_columns(covariates, n).items()},
            cell=_names("cell", cell, n),
            treatment=_names("treatment", treatment, n),
            outcome=_floats("outcome", outcome, n),
            propensities=_by_treatment("propensities", propensities, n),
            truth=None if truth is None else _by_treatment("truth", truth, n),
        )
        self._check()

    def __len__(self) -> int:
        return len(self.visitor_ids)

    def __repr__(self) -> str:
        return f"<RoundData of {self.experiment_id!r}: {len(self):,} visitors>"

    def _check(self) -> None:
        self._refuse("cell", ~np.isin(self.cell, CELLS), f"a cell that is none of {', '.join(CELLS)}")
        known = np.isin(self.treatment, list(self.propensities))
        self._refuse("treatment", ~known, "a treatment that has no propensities")
        for name, chance in self.propensities.items():
            field = f"propensities.{name}"
            self._refuse(field, (chance < 0) | (chance > 1), "a propensity outside 0 to 1")
            self._refuse(
                field, (chance == 0) & (self.treatment == name), "a treatment with a propensity of 0"
            )
        total = np.sum(list(self.propensities.values()), axis=0)
        self._refuse(
            "propensities", abs(total - 1) > SUM_TOLERANCE + 1e-9, "propensities that do not sum to 1"
        )
        if self.truth is not None and self.truth.keys() != self.propensities.keys():
            raise InvalidInput({"truth": "Must name the same treatments as the propensities."})

    def _refuse(self, field: str, bad: Bools, what: str) -> None:
        if bad.any():
            raise InvalidInput({field: f"Visitor '{self.visitor_ids[bad.argmax()]}' has {what}."})

    def to_bytes(self) -> bytes:
        """Parquet. A column of a group is named as in `covariates.age`."""
        import pyarrow as pa
        import pyarrow.parquet as pq

        columns = {name: getattr(self, name) for name in ("visitor_ids", "cell", "treatment", "outcome")}
        for group in ("covariates", "propensities", "truth"):
            columns |= {f"{group}.{name}": each for name, each in (getattr(self, group) or {}).items()}
        header = {"format": _FORMAT, "experiment_id": self.experiment_id, "metric": self.metric}
        sink = pa.BufferOutputStream()
        pq.write_table(pa.table(columns, metadata={"round": json.dumps(header)}), sink, compression="zstd")
        return bytes(sink.getvalue())

    @classmethod
    def from_bytes(cls, stored: bytes | memoryview) -> Self:
        import pyarrow as pa
        import pyarrow.parquet as pq

        table = pq.ParquetFile(pa.BufferReader(bytes(stored))).read(use_threads=False)
        header = json.loads(table.schema.metadata[b"round"])
        columns = {
            name: each.to_numpy() for name, each in zip(table.column_names, table.columns, strict=True)
        }

        def group(prefix: str) -> dict[str, Column]:
            return {
                name.removeprefix(prefix): each for name, each in columns.items() if name.startswith(prefix)
            }

        return cls(
            experiment_id=header["experiment_id"],
            metric=header["metric"],
            visitor_ids=columns["visitor_ids"],
            covariates=group("covariates."),
            cell=columns["cell"],
            treatment=columns["treatment"],
            outcome=columns["outcome"],
            propensities=group("propensities."),
            truth=group("truth.") or None,
        )


def distinct_ids(visitor_ids: Values) -> Column:
    ids = _names("visitor_ids", visitor_ids, len(visitor_ids))
    if len(set(ids)) < len(ids):
        repeated = next(each for each, count in Counter(ids).items() if count > 1)
        raise InvalidInput({"visitor_ids": f"Visitor '{repeated}' appears more than once."})
    return ids


def _frozen(column: Column) -> Column:
    column.flags.writeable = False
    return column


def _names(field: str, values: Values, n: int) -> Column:
    check_length(field, values, n)
    return _frozen(np.array([str(each) for each in values], dtype=object))


def _floats(field: str, values: Values, n: int) -> Floats:
    check_length(field, values, n)
    try:
        numbers = np.array(values, dtype=float)
    except (TypeError, ValueError):
        raise InvalidInput({field: "Must be numbers."}) from None
    if not np.isfinite(numbers).all():
        raise InvalidInput({field: f"Value {np.isfinite(numbers).argmin() + 1:,} is empty or not finite."})
    return _frozen(numbers)


def _by_treatment(field: str, columns: Mapping[str, Values], n: int) -> dict[str, Floats]:
    return {name: _floats(f"{field}.{name}", values, n) for name, values in columns.items()}
