"""Writes a log of random decisions: `python -m benchmarks.log_files {plain,ids,tips}.SUFFIX ROWS`."""

import json
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

_CANDIDATES = 8
_DECISIONS_A_USER = 50


def decisions(n_rows: int, kind: str) -> pa.Table:
    """Every task has an id of its own, which is the costly case."""
    random, n_tasks = np.random.default_rng(0), n_rows * _CANDIDATES
    tasks = {
        "id": _named("t", np.arange(n_tasks)),
        "priority": pa.array(random.integers(1, 5, n_tasks)),
        "is_overdue": pa.array(random.random(n_tasks) < 0.3),
        "task_age_days": pa.array(random.integers(0, 600, n_tasks) / 10),
    }
    offsets = np.arange(n_rows + 1) * _CANDIDATES
    chosen = offsets[:-1] + random.integers(0, _CANDIDATES, n_rows)
    columns = {
        "user_id": _named("user-", random.integers(0, n_rows // _DECISIONS_A_USER + 1, n_rows)),
        "time": pc.strftime(pa.array(np.datetime64("2026-01-01", "s") + np.arange(n_rows))),
        **{"tip_id" if name == "id" else name: values.take(chosen) for name, values in tasks.items()},
        "action": random.choice(["done", "snooze", "dismiss"], n_rows),
        "dwell_ms": random.integers(0, 900_000, n_rows),
        "reward": random.choice([-1, 0.1, 1], n_rows),
        "propensity": random.uniform(0.01, 1, n_rows).round(6),
        "hour": random.integers(0, 24, n_rows),
        "day_of_week": random.integers(0, 7, n_rows),
        "device": random.choice(["phone", "desktop"], n_rows),
        "x1": random.random(n_rows).round(6),
        "x2": random.random(n_rows).round(6),
    }
    if kind == "ids":
        joined = pc.binary_join(pa.ListArray.from_arrays(offsets, tasks["id"]), '", "')
        columns["candidates"] = pc.binary_join_element_wise('["', joined, '"]', "")
    elif kind == "tips":
        items = pa.StructArray.from_arrays(list(tasks.values()), list(tasks))
        columns["candidates"] = pa.ListArray.from_arrays(offsets, items)
    return pa.table(columns)


def write(table: pa.Table, path: Path) -> None:
    if path.suffix == ".csv":
        pyarrow.csv.write_csv(table, path)
    elif path.suffix == ".parquet":
        pyarrow.parquet.write_table(table, path)
    else:
        with path.open("w") as file:
            for batch in table.to_batches(10_000):
                file.writelines(json.dumps(row) + "\n" for row in batch.to_pylist())


def _named(prefix: str, numbers: np.ndarray) -> pa.Array:
    return pc.binary_join_element_wise(prefix, pa.array(numbers).cast(pa.string()), "")


if __name__ == "__main__":
    destination = Path(sys.argv[1])
    write(decisions(int(sys.argv[2]), destination.stem), destination)
