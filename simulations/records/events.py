"""The events of a range of users, as arrays and as Parquet."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from policies.algorithms.arrays import Floats, Ints
from simulations.records.arrays import ArrayRecord

# As a position: no tip was picked. As a band: the decision failed and has no reward.
MISSING = 255
# As either: the user had left or had no task, so there was nothing to decide. Real values are below both.
NO_TIP = 254

_PER_POLICY = ("position", "band", "dwell_ms", "propensity")
_FEATURE, _MEMORY = "feature ", "memory "


@dataclass(frozen=True)
class Events(ArrayRecord):
    """Where users remember, policies meet different candidates, and only each one's pick is kept.

    The policy then takes the place of the candidate as an axis. `slots` hides the difference.
    """

    persona: Ints  # [user]
    hour: Ints  # [round, user]
    weekday: Ints  # [round, user]
    tasks: Ints  # [round, candidate, user], as codes
    best: Ints  # [round, user], the position that the oracle would pick
    position: Ints  # [policy, round, user]
    band: Ints  # [policy, round, user]
    dwell_ms: Ints  # [policy, round, user]
    propensity: Floats  # [policy, round, user]
    # The codes of the drawn features: [round, candidate, user] for a task's, or else [round, user].
    features: dict[str, Ints] = field(default_factory=dict)
    # Where users remember, each [round, policy, user]: the `tip`'s number, the size of the `backlog`, and
    # whether the user is still `present` after the round.
    memory: dict[str, Ints] = field(default_factory=dict)

    @classmethod
    def blank(
        cls, n_policies: int, n_rounds: int, n_candidates: int, personas: Ints, codes: Mapping[str, Ints]
    ) -> Self:
        """`codes` are those of any one round."""
        n_users = len(personas)
        moments, decisions = (n_rounds, n_users), (n_policies, n_rounds, n_users)
        return cls(
            persona=personas.astype(np.uint8),
            hour=np.zeros(moments, np.uint8),
            weekday=np.zeros(moments, np.uint8),
            tasks=np.zeros((n_rounds, n_candidates, n_users), np.uint16),
            best=np.full(moments, MISSING, np.uint8),
            position=np.full(decisions, MISSING, np.uint8),
            band=np.full(decisions, MISSING, np.uint8),
            dwell_ms=np.zeros(decisions, np.int32),
            propensity=np.zeros(decisions),
            features={name: np.zeros((n_rounds, *each.shape), each.dtype) for name, each in codes.items()},
        )

    @classmethod
    def blank_with_memory(
        cls,
        n_policies: int,
        n_rounds: int,
        personas: Ints,
        codes: Mapping[str, Ints],
        per_policy: Collection[str],
    ) -> Self:
        """`per_policy` names the features whose values follow the policy."""
        shape = n_policies, len(personas)
        picked = {name: np.zeros(shape, codes[name].dtype) for name in per_policy}
        kinds = {"tip": np.uint32, "backlog": np.uint8, "present": np.uint8}
        memory = {name: np.zeros((n_rounds, *shape), kind) for name, kind in kinds.items()}
        return replace(
            cls.blank(n_policies, n_rounds, n_policies, personas, {**codes, **picked}), memory=memory
        )

    def slots(self, policy: Ints | int, position: Ints) -> Ints:
        """Where on the candidates' axis a policy's pick is kept. Any place, where it made none."""
        return (
            np.broadcast_to(policy, position.shape)
            if self.memory
            else np.where(position < NO_TIP, position, 0)
        )

    def arrays(self) -> dict[str, NDArray[Any]]:
        arrays = super().arrays()
        del arrays["features"], arrays["memory"]
        return arrays | self._named()

    def _named(self) -> dict[str, Ints]:
        features = {f"{_FEATURE}{name}": codes for name, codes in self.features.items()}
        return features | {f"{_MEMORY}{name}": values for name, values in self.memory.items()}

    def codes_at(self, round_: int) -> dict[str, Ints]:
        return {name: codes[round_] for name, codes in self.features.items()}

    def to_parquet(self) -> bytes:
        """One row for each round and user, users varying fastest. See docs/storage.md."""
        columns = {name: _column(getattr(self, name)) for name in ("hour", "weekday", "best")}
        columns["persona"] = _column(np.broadcast_to(self.persona, self.hour.shape))
        columns["tasks"] = _candidates_column(self.tasks)
        for name, codes in self._named().items():
            columns[name] = _candidates_column(codes) if codes.ndim == 3 else _column(codes)
        for name in _PER_POLICY:
            for policy, values in enumerate(getattr(self, name)):
                columns[f"{name}_{policy}"] = _column(values)

        table = pa.table(columns)
        schema = pa.schema([column.with_nullable(False) for column in table.schema])
        # Tasks and dwell times are close to random: squeezing them costs much time for few bytes.
        repetitive = [name for name in columns if name.startswith("propensity")]
        small = [name for name, column in columns.items() if column.type in (pa.uint8(), pa.uint16())]
        # The system's allocator reuses what the engine has freed, where Arrow's own would take as much again.
        pool = pa.system_memory_pool()
        sink = pa.BufferOutputStream(pool)
        pq.write_table(
            pa.Table.from_arrays(table.columns, schema=schema),
            sink,
            use_dictionary=repetitive,
            column_encoding=dict.fromkeys(small, "DELTA_BINARY_PACKED"),
            compression="none",
            write_statistics=False,
            write_page_checksum=True,
            write_batch_size=1 << 16,
            memory_pool=pool,
        )
        data: bytes = sink.getvalue().to_pybytes()
        return data

    @classmethod
    def from_parquet(cls, data: bytes | memoryview, n_users: int) -> Self:
        file = pq.ParquetFile(pa.BufferReader(data), page_checksum_verification=True)
        table = file.read(use_threads=False)
        n_policies = sum(name.startswith("band_") for name in table.column_names)

        def grid(name: str) -> NDArray[Any]:
            values: NDArray[Any] = table[name].to_numpy().reshape(-1, n_users)
            return values

        n_candidates = table["tasks"].type.byte_width // 2

        def codes(name: str) -> NDArray[Any]:
            if not pa.types.is_fixed_size_binary(table[name].type):
                return grid(name)
            column = table[name].combine_chunks()
            dtype = f"<u{column.type.byte_width // n_candidates}"
            flat = np.frombuffer(column.buffers()[1], dtype, count=len(column) * n_candidates)
            return flat.reshape(-1, n_users, n_candidates).transpose(0, 2, 1)

        def named(prefix: str) -> dict[str, Ints]:
            return {
                name.removeprefix(prefix): codes(name)
                for name in table.column_names
                if name.startswith(prefix)
            }

        return cls(
            persona=grid("persona")[0],
            hour=grid("hour"),
            weekday=grid("weekday"),
            best=grid("best"),
            tasks=codes("tasks"),
            features=named(_FEATURE),
            memory=named(_MEMORY),
            **{name: np.stack([grid(f"{name}_{i}") for i in range(n_policies)]) for name in _PER_POLICY},
        )


def _candidates_column(codes: Ints) -> pa.Array:
    """From [round, candidate, user] to the bytes of each row's candidates."""
    rows = np.ascontiguousarray(codes.transpose(0, 2, 1), dtype=codes.dtype.newbyteorder("<"))
    width = rows.itemsize * rows.shape[-1]
    return pa.Array.from_buffers(pa.binary(width), rows.nbytes // width, [None, pa.py_buffer(rows)])


def _column(values: NDArray[Any]) -> pa.Array:
    # pa.array() would import pandas where it is installed, which takes longer than a small run.
    flat = np.ascontiguousarray(values).ravel()
    return pa.Array.from_buffers(pa.from_numpy_dtype(flat.dtype), len(flat), [None, pa.py_buffer(flat)])
