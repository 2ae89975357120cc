"""Features that the serving log holds by name, gathered into columns. Clients may have sent any types."""

import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from oo_admin.text import storable
from policies.algorithms.arrays import Bools
from simulations.logs.importer.features import MAX_KEPT, typed_feature
from simulations.logs.importer.log import Column

_TYPES = {bool: pa.bool_(), float: pa.float64(), str: pa.string()}


class ServedFeatures:
    """It holds only the values that were sent, since most names may be rare."""

    def __init__(self) -> None:
        self._parts: dict[tuple[str, pa.DataType], list[pa.RecordBatch]] = defaultdict(list)
        self._length = self.nbytes = 0

    def add(self, records: Iterable[Mapping[str, Any]]) -> None:
        """The features of the next decisions, or candidates."""
        found: dict[tuple[str, type], list[tuple[int, Any]]] = defaultdict(list)
        for record in records:
            for name, value in record.items():
                if type(value) is int and abs(value) <= sys.float_info.max:
                    found[name, float].append((self._length, float(value)))
                elif type(value) in (bool, float, str):
                    found[name, type(value)].append((self._length, value))
            self._length += 1
        for (name, kind), pairs in found.items():
            places, values = zip(*pairs, strict=True)
            part = pa.record_batch({"place": places, "value": pa.array(values, _TYPES[kind])})
            self._parts[storable(name), _TYPES[kind]].append(part)
            self.nbytes += part.nbytes

    def columns(self, kept: Bools, whose: str) -> tuple[dict[str, Column], list[str]]:
        """For the `kept` records, with notes. Values that are not of a feature's commonest kind are gaps."""
        by_name: dict[str, list[pa.Table]] = defaultdict(list)
        for (name, _), parts in self._parts.items():
            table = pa.Table.from_batches(parts)
            if len(table := table.filter(kept[table["place"].to_numpy()])):
                by_name[name].append(table)
        commonest = sorted(by_name, key=lambda name: (-max(map(len, by_name[name])), name))
        columns, notes = {}, []
        for name in sorted(commonest[:MAX_KEPT]):
            *others, table = sorted(by_name[name], key=len)
            index = np.full(self._length, -1)
            index[table["place"].to_numpy()] = np.arange(len(table))
            index = index[kept]
            if (column := typed_feature(table["value"].take(pa.array(index, mask=index < 0)))) is not None:
                columns[name] = column
            if others:
                notes.append(
                    f"'{name}' was sent as more than one kind. The {sum(map(len, others)):,} values that are "
                    "not of the commonest count as missing."
                )
        if len(commonest) > MAX_KEPT:
            notes.append(f"{whose} {len(commonest):,} features. The {MAX_KEPT} commonest were kept.")
        return columns, notes
