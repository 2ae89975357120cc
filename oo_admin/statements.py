"""SQL for the few queries of every score. The ORM takes longer to write one than the database to answer."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Field, Model

Row = TypeVar("Row", bound=Model)


def fetch(sql: str, *values: Any) -> list[tuple[Any, ...]]:
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.execute(sql, values)
        return list(cursor.fetchall())


@cache
def columns(model: type[Model]) -> str:
    """What to select for `instance_of`."""
    return ", ".join(f'"{model._meta.db_table}"."{field.column}"' for field in model._meta.concrete_fields)


def instance_of(model: type[Row], row: tuple[Any, ...]) -> Row:
    connection, values = connections[DEFAULT_DB_ALIAS], list(row)
    for position, column, convert in _converters(model):
        values[position] = convert(values[position], column, connection)
    return model.from_db(DEFAULT_DB_ALIAS, (), values)


def find(model: type[Row], **equal: Any) -> Row | None:
    """The one row that has these values in its columns."""
    where = " AND ".join(f'"{column}" = %s' for column in equal)
    rows = fetch(f'SELECT {columns(model)} FROM "{model._meta.db_table}" WHERE {where}', *equal.values())
    return instance_of(model, rows[0]) if rows else None


def insert(row: Model) -> None:
    """`save`, for a new row with a serial key, no parents and no defaults in the database. No signals."""
    connection = connections[DEFAULT_DB_ALIAS]
    sql, fields = _insertion(type(row))
    values = [field.get_db_prep_save(getattr(row, field.attname), connection) for field in fields]
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            # With RETURNING, the write lock would be held while this thread waited for the interpreter.
            row.pk = cursor.execute(sql, values).lastrowid
        else:
            (row.pk,) = cursor.execute(f"{sql} RETURNING id", values).fetchone()
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS


@cache
def _insertion(model: type[Model]) -> tuple[str, list["Field[Any, Any]"]]:
    fields = [field for field in model._meta.concrete_fields if not field.primary_key]
    names, slots = ", ".join(f'"{field.column}"' for field in fields), ", ".join(["%s"] * len(fields))
    return f'INSERT INTO "{model._meta.db_table}" ({names}) VALUES ({slots})', fields


@cache
def _converters(model: type[Model]) -> list[tuple[int, Any, Callable[..., Any]]]:
    connection = connections[DEFAULT_DB_ALIAS]
    selected = [field.get_col(model._meta.db_table) for field in model._meta.concrete_fields]
    return [
        (position, column, convert)
        for position, column in enumerate(selected)
        for convert in (*connection.ops.get_db_converters(column), *column.get_db_converters(connection))
    ]
