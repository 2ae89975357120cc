"""Parquet, read in batches, because a few stored bytes can stand for any number of values."""

from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from oo_admin.tables.grid import Grid, flat_columns
from oo_admin.tables.options import check_size, refusal
from oo_admin.tables.table import Origin

_BATCH = 2_048
# A batch holds more memory than its values need, until it is copied out of the pool that reading uses.
_JOINED = 16
# Rows of texts that are measured at a time, without being unpacked.
_MEASURED = 2**16


def read_parquet(file: IO[bytes], rows: int | None) -> Grid:
    try:
        source = pyarrow.parquet.ParquetFile(file, page_checksum_verification=True, pre_buffer=False)
        _check_stated_sizes(source)
        _check_repeated_texts(file, source.metadata, rows)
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


def _check_stated_sizes(source: pyarrow.parquet.ParquetFile) -> None:
    groups = [source.metadata.row_group(index) for index in range(source.num_row_groups)]
    check_size(sum(group.total_byte_size for group in groups))
    # Every row needs a number, and a place in each column. A list's items are read all at once.
    size = source.metadata.num_rows * 8
    for position, column in enumerate(source.schema):
        least = max(column.length, 4 if column.max_repetition_level else 1)
        size += least * sum(group.column(position).num_values for group in groups)
    check_size(size)


def _check_repeated_texts(file: IO[bytes], metadata: pyarrow.parquet.FileMetaData, rows: int | None) -> None:
    """A dictionary stores a text once, so even one batch of it could be too large to unpack."""
    size = 0
    for index in range(metadata.num_row_groups):
        chunks = map(metadata.row_group(index).column, range(metadata.num_columns))
        paths = [
            chunk.path_in_schema
            for chunk in chunks
            if chunk.physical_type == "BYTE_ARRAY"
            and any("DICTIONARY" in encoding for encoding in chunk.encodings)
            # Arrow cannot read these as a dictionary.
            and not any("DELTA" in encoding for encoding in chunk.encodings)
        ]
        if not paths:
            continue
        packed = pyarrow.parquet.ParquetFile(file, metadata=metadata, read_dictionary=paths, pre_buffer=False)
        for batch in packed.iter_batches(rows or _MEASURED, [index], paths, use_threads=False):
            batch.validate(full=True)
            check_size(size := size + sum(map(_unpacked_size, batch.columns)))
            if rows:
                return


def _unpacked_size(cells: pa.Array) -> int:
    kind = cells.type
    if pa.types.is_dictionary(kind):
        lengths = pc.binary_length(cells.dictionary).take(cells.indices)
        return int(cells.indices.nbytes + (pc.sum(lengths).as_py() or 0))
    if pa.types.is_struct(kind):
        return sum(map(_unpacked_size, cells.flatten()))
    if pa.types.is_nested(kind):
        return 4 * len(cells) + _unpacked_size(cells.values)
    return int(cells.nbytes)
