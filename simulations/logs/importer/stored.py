"""A log as pieces that each fit a database row: Parquet files of one column. See docs/storage.md."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import fields
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from simulations.logs.importer.log import Candidates, Categories, Flags, Log, Tips

FORMAT = 1
PIECE_BYTES = 4_000_000
_RECORDS = {record.__name__: record for record in (Log, Candidates, Tips, Categories, Flags)}


def to_pieces(log: Log) -> Iterator[bytes]:
    """The first piece holds the outline: the log as JSON, with each array's number and length."""
    arrays: list[Any] = []
    outline = {"format": FORMAT, "log": _outline(log, arrays)}
    yield _piece("outline", pa.array([json.dumps(outline)]))
    for number, values in enumerate(arrays):
        array = pa.array(values, pa.large_string() if isinstance(values, tuple) else None)
        step = max(1, len(array) * PIECE_BYTES // max(1, array.nbytes))
        for start in range(0, max(1, len(array)), step):
            yield _piece(str(number), array[start : start + step])


def from_pieces(pieces: Iterable[bytes | memoryview]) -> Log:
    """`pieces` come in the order in which they were made."""
    chunks: dict[str, list[pa.Array]] = defaultdict(list)
    for piece in pieces:
        file = pq.ParquetFile(pa.BufferReader(piece), page_checksum_verification=True)
        chunks[file.schema_arrow.names[0]] += file.read(use_threads=False).column(0).chunks
    outline = json.loads(chunks["outline"][0][0].as_py())
    if outline["format"] != FORMAT:
        raise ValueError(f"The log is stored in format {outline['format']}, which needs a newer version.")
    log: Log = _filled(outline["log"], chunks)
    pa.default_memory_pool().release_unused()
    return log


def _outline(value: Any, arrays: list[Any]) -> dict[str, Any]:
    if isinstance(value, str):
        return {"kind": "text", "value": value}
    if isinstance(value, np.ndarray | tuple):
        arrays.append(value)
        kind = "texts" if isinstance(value, tuple) else "array"
        return {"kind": kind, "number": len(arrays) - 1, "length": len(value)}
    if isinstance(value, dict):
        kind, parts = "columns", value
    else:
        kind, parts = type(value).__name__, {each.name: getattr(value, each.name) for each in fields(value)}
    present = {name: _outline(part, arrays) for name, part in parts.items() if part is not None}
    return {"kind": kind, "parts": present}


def _filled(outline: dict[str, Any], chunks: dict[str, list[pa.Array]]) -> Any:
    kind = outline["kind"]
    if kind == "text":
        return outline["value"]
    if "parts" in outline:
        parts = {name: _filled(part, chunks) for name, part in outline["parts"].items()}
        return parts if kind == "columns" else _RECORDS[kind](**parts)
    own = chunks.pop(str(outline["number"]), [])
    if sum(map(len, own)) != outline["length"]:
        raise ValueError("A piece of the stored log is missing.")
    if kind == "texts":
        return tuple(text for chunk in own for text in chunk.to_pylist())
    return np.concatenate([chunk.to_numpy(zero_copy_only=False) for chunk in own])


def _piece(name: str, array: pa.Array) -> bytes:
    sink = pa.BufferOutputStream()
    table = pa.table({name: array})
    pq.write_table(table, sink, compression="zstd", write_statistics=False, write_page_checksum=True)
    data: bytes = sink.getvalue().to_pybytes()
    return data
