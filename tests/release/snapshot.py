"""A database as plain rows, which SQLite and PostgreSQL can both load at the migrations that it was at."""

import base64
import json
import lzma
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path

from django.apps import apps
from django.contrib.contenttypes.models import ContentType
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.test import override_settings

DATABASE, EXPECTED = "database.json.xz", "expected.json.xz"
POLICY_FILES = "policy-files"


def read(path):
    return json.loads(lzma.decompress(path.read_bytes()))


def write(path, document):
    path.write_bytes(lzma.compress(json.dumps(document).encode()))


def stored_rows():
    """Every row of every table, by model and primary key."""
    return {
        model._meta.label: {str(row.pk): _columns(row) for row in model._base_manager.order_by("pk")}
        for model in apps.get_models(include_auto_created=True)
    }


def _columns(row):
    def plain(field):
        value = field.value_from_object(row)
        is_json = value is None or isinstance(value, str | int | float | list | dict)
        return value if is_json else field.value_to_string(row)

    return {field.attname: plain(field) for field in row._meta.concrete_fields}


def encoded_columns():
    """What our own kinds of field have put in the database, such as a secret's ciphertext.

    Saving the plain values would encode them with today's code, and so hide a change of the encoding.
    """
    columns = []
    for model in apps.get_models():
        for field in model._meta.concrete_fields:
            if hasattr(field, "from_db_value") and not type(field).__module__.startswith("django."):
                place = [model._meta.db_table, field.column, model._meta.pk.column]
                with connection.cursor() as cursor:
                    cursor.execute('SELECT "{2}", "{1}" FROM "{0}" WHERE "{1}" IS NOT NULL'.format(*place))
                    values = [
                        [pk, value if isinstance(value, str) else {"bytes": base64.b64encode(value).decode()}]
                        for pk, value in cursor.fetchall()
                    ]
                columns.append([*place, values])
    return columns


@contextmanager
def restored(snapshot):
    """Django uses a new database meanwhile, with the snapshot's rows and none of the later migrations."""
    with _empty_database(), override_settings(OO_ENCRYPTION_KEY=snapshot.get("key", "")):
        state = MigrationExecutor(connection).migrate([tuple(each) for each in snapshot["migrations"]])
        models = {state.apps.get_model(label): rows for label, rows in snapshot["rows"].items()}
        with transaction.atomic(), connection.cursor() as cursor:
            # What the migrations stored is in the snapshot too.
            for model in models:
                model._base_manager.all().delete()
            for model, rows in models.items():
                for columns in rows.values():
                    values = {name: model._meta.get_field(name).to_python(v) for name, v in columns.items()}
                    model(**values).save_base(raw=True, force_insert=True)
            for table, column, key, values in snapshot.get("encoded", ()):
                for pk, value in values:
                    stored = value if isinstance(value, str) else base64.b64decode(value["bytes"])
                    cursor.execute(f'UPDATE "{table}" SET "{column}" = %s WHERE "{key}" = %s', [stored, pk])
            for statement in connection.ops.sequence_reset_sql(no_style(), models):
                cursor.execute(statement)
        yield


@contextmanager
def _empty_database():
    if connection.vendor == "sqlite":
        with tempfile.TemporaryDirectory() as folder, _connected_to(Path(folder) / "released.sqlite3"):
            yield
        return
    name = f"released_{uuid.uuid4().hex}"
    with connection.cursor() as cursor:
        cursor.execute(f"CREATE DATABASE {name}")
    try:
        with _connected_to(name):
            yield
    finally:
        with connection.cursor() as cursor:
            cursor.execute(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def _connected_to(name):
    def switch(to):
        connection.close()
        connection.settings_dict["NAME"] = to
        ContentType.objects.clear_cache()

    usual = connection.settings_dict["NAME"]
    switch(name)
    try:
        yield
    finally:
        switch(usual)
