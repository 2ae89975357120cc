"""Served decisions as Parquet, written a row group at a time."""

import io
from collections.abc import Iterator, Mapping
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic_core import to_json

from simulations.logs.importer.exported import MARK
from simulations.logs.importer.served import CANDIDATE, Batches

_TIME = pa.timestamp("us", "UTC")
# A team's own features are JSON text. Columns would have to be known before the first row is sent,
# and clients may send any names, each as any kind.
_SCHEMA = pa.schema(
    {
        MARK: pa.int8(),
        "decision_id": pa.int64(),
        "created_at": _TIME,
        **dict.fromkeys(("user_id", "policy", "fallback_for"), pa.string()),
        **dict.fromkeys(("simulated", "scored", "via_active"), pa.bool_()),
        "trial_id": pa.int64(),
        "in_challenger_arm": pa.bool_(),
        **dict.fromkeys(("hour", "weekday"), pa.int8()),
        "context": pa.string(),
        "candidates": pa.list_(pa.struct([*CANDIDATE, ("features", pa.string())])),
        "tip_id": pa.string(),
        **dict.fromkeys(("score", "propensity", "reward"), pa.float64()),
        "action": pa.string(),
        "dwell_ms": pa.int64(),
        "rewarded_at": _TIME,
        "earlier_rewards": pa.int64(),
        "fatigue": pa.float64(),
        "times_shown": pa.int8(),
    }
)
_GROUP_BYTES = 2**23
# Arrow holds the interpreter while it converts rows, and the process's scores wait.
_AT_ONCE = 100


def parquet_chunks(batches: Batches) -> Iterator[bytes]:
    sink, group, size = io.BytesIO(), [], 0
    with pq.ParquetWriter(sink, _SCHEMA, compression="zstd", write_page_checksum=True) as writer:
        for rows in (batch[at : at + _AT_ONCE] for batch in batches for at in range(0, len(batch), _AT_ONCE)):
            group.append(pa.RecordBatch.from_pylist(list(map(_row, rows)), _SCHEMA))
            if (size := size + group[-1].nbytes) >= _GROUP_BYTES:
                writer.write_table(pa.Table.from_batches(group))
                group, size = [], 0
                yield sink.getvalue()
                # The writer keeps its own count of the bytes so far.
                sink.seek(0)
                sink.truncate()
        if size:
            writer.write_table(pa.Table.from_batches(group))
    yield sink.getvalue()


def _row(decision: Mapping[str, Any]) -> dict[str, Any]:
    candidates = [each | {"features": to_json(each.get("features", {}))} for each in decision["candidates"]]
    return {**decision, "context": to_json(decision["context"]), "candidates": candidates}
