"""Reading a million rows of 15 columns, and converting each: `python -m benchmarks.tables`."""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.csv

from oo_common.tables.reading import read_table

ROWS = 1_000_000


def write(path: Path) -> None:
    random = np.random.default_rng(0)
    columns = {"id": np.arange(ROWS), "time": np.arange(ROWS).astype("M8[s]")}
    columns |= {f"x{index}": random.random(ROWS).round(6) for index in range(13)}
    pyarrow.csv.write_csv(pa.table(columns), path)


def measure(path: Path) -> None:
    start = time.process_time()
    table = read_table(path)
    kept = [table.text("id"), table.times("time"), *map(table.numbers, table.columns[2:])]
    peak = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) // 1000
    seconds, size = time.process_time() - start, path.stat().st_size // 10**6
    print(f"{len(table):,} rows, {len(kept)} columns, {size} MB: {seconds:.1f} CPU s, peak {peak} MB")


if __name__ == "__main__":
    if sys.argv[1:]:
        measure(Path(sys.argv[1]))
    else:
        with TemporaryDirectory() as folder:
            write(sample := Path(folder, "table.csv"))
            subprocess.run([sys.executable, "-m", "benchmarks.tables", sample], check=True)
