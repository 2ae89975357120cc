"""Searching the whole database for a text."""

import io

import pyarrow.parquet as pq
from django.db import connection


def tables_with(text):
    with connection.cursor() as cursor:

        def holds(table):
            cursor.execute(f"SELECT * FROM {connection.ops.quote_name(table)}")
            return any(_holds(value, text) for row in cursor.fetchall() for value in row)

        return set(filter(holds, connection.introspection.table_names(cursor)))


def _holds(value, text):
    if not isinstance(value, bytes | memoryview):
        return text in str(value)
    data = bytes(value)
    if data.startswith(b"PAR1"):
        return text in str(pq.read_table(io.BytesIO(data)).to_pydict())
    return text.encode() in data
