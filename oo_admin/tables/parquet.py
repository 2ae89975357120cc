"""Parquet, read in batches, because a few stored bytes can stand for any number of values."""

from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from oo_admin.tables.grid import Grid, flat_columns
from oo_admin.tables.options import check_size, refusal
from oo_admin.tables.table import Origin

_BATCH = 2_048
# A batch holds more memory than its values need, until it is copied out of the pool that reading uses.
_JOINED = 16


def read_parquet(file: IO[bytes], rows: int | None) -> Grid:
    try:
        source = pyarrow.parquet.ParquetFile(file, page_checksum_verification=True, pre_buffer=False)
        groups = map(source.metadata.row_group, range(source.num_row_groups))
        check_size(sum(group.total_byte_size for group in groups))
        # Every row needs a number, and a place in each column.
        check_size(source.metadata.num_rows * (8 + source.metadata.num_columns))
        joined, batches, size = [], [], 0
        for batch in source.iter_batches(rows or _BATCH, use_threads=False):
            batch.validate(full=True)
            check_size(size := size + sum(map(_unpacked_size, batch.columns)))
            batches.append(batch)
            if rows:
                break
            if len(batches) == _JOINED:
                joined.append(pa.concat_batches(batches, pa.system_memory_pool()))
                batches.clear()
        table = pa.Table.from_batches(joined + batches, source.schema_arrow)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise refusal("The Parquet file is damaged or cut off. Export it again.") from error
    return Grid(flat_columns(table), np.arange(1, len(table) + 1), Origin(writes_points=True))


def _unpacked_size(cells: pa.Array) -> int:
    return int((cells.dictionary_decode() if pa.types.is_dictionary(cells.type) else cells).nbytes)
