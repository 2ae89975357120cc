"""SQL for the few queries of every score. The ORM takes longer to write one than the database to answer."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import BooleanField, CharField, Field, FloatField, ForeignKey, IntegerField, Model

Row = TypeVar("Row", bound=Model)
# Their defaults are read once, so none may be a function.
_PLAIN = (BooleanField, CharField, FloatField, ForeignKey, IntegerField)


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


def insert(model: type[Model], **values: Any) -> int:
    """A new row's serial key. `values` are by column, and of their fields' own types."""
    connection = connections[DEFAULT_DB_ALIAS]
    sql, defaults, to_prepare = _insertion(model)
    row = defaults | values
    for field in to_prepare:
        value = values[field.column] if field.column in values else field.get_default()
        row[field.column] = None if value is None else field.get_db_prep_save(value, connection)
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            # With RETURNING, the write lock would be held while this thread waited for the interpreter.
            return int(cursor.execute(sql, list(row.values())).lastrowid)
        return int(cursor.execute(f"{sql} RETURNING id", list(row.values())).fetchone()[0])


@cache
def _insertion(model: type[Model]) -> tuple[str, dict[str, Any], list["Field[Any, Any]"]]:
    """The statement, each column's default, and the fields that a driver cannot take as they are."""
    fields = [field for field in model._meta.concrete_fields if not field.primary_key]
    names, slots = ", ".join(f'"{field.column}"' for field in fields), ", ".join(["%s"] * len(fields))
    return (
        f'INSERT INTO "{model._meta.db_table}" ({names}) VALUES ({slots})',
        {field.column: field.get_default() for field in fields},
        [field for field in fields if not isinstance(field, _PLAIN)],
    )


@cache
def _converters(model: type[Model]) -> list[tuple[int, Any, Callable[..., Any]]]:
    connection = connections[DEFAULT_DB_ALIAS]
    selected = [field.get_col(model._meta.db_table) for field in model._meta.concrete_fields]
    return [
        (position, column, convert)
        for position, column in enumerate(selected)
        for convert in (*connection.ops.get_db_converters(column), *column.get_db_converters(connection))
    ]
