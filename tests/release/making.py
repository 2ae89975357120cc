"""What every release's `make.py` does around its own records: it stores them, and what they answer."""

import base64
import json
import os
import socket
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest import mock

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.models import BinaryField, DateField
from django.test import override_settings
from django.test.utils import setup_test_environment

from tests.release import snapshot
from tests.release.comparison import ANY
from tests.release.visit import WRITTEN_AT, visit

KEY = "a key that is made up for this database"
# The settings turn these off.
NEVER_WRITTEN = {"axes.AccessAttemptExpiration", "axes.AccessFailureLog", "axes.AccessLog"}
# The fields of answers that hold sentences, whose wording may change. Stored rows are compared whole.
WORDING = {
    "about", "advice", "audience", "caveats", "finding", "notes", "rationale", "sentence", "shortfalls",
    "summary", "warnings",
}  # fmt: skip
OPEN_TO_CHANGE = {"check", "prior"}


def make(folder, furnish):
    """`furnish` fills the database, and returns the analyst's token."""
    if (folder / snapshot.DATABASE).exists():
        sys.exit(f"{folder.name} has its database already.")
    setup_test_environment()
    call_command("migrate", verbosity=0)
    with override_settings(OO_ENCRYPTION_KEY=KEY):
        with mock.patch("socket.gethostname", return_value="console"):
            token = furnish()
        move_back(timedelta(days=(datetime.now(UTC) - WRITTEN_AT).days), apps.get_models())
        rows, encoded = snapshot.stored_rows(), snapshot.encoded_columns()
    empty = {label for label, each in rows.items() if not each}
    assert empty == NEVER_WRITTEN, f"These have no rows: {empty - NEVER_WRITTEN}"
    _assert_nothing_of_this_machine(rows)
    migrations = MigrationLoader(connection).graph.leaf_nodes()
    database = {"migrations": migrations, "token": token, "key": KEY, "rows": rows, "encoded": encoded}
    snapshot.write(folder / snapshot.EXPECTED, _lasting(_answers(database), _answers(database)))
    snapshot.write(folder / snapshot.DATABASE, database)


def move_back(shift, models):
    """Every time and day in these tables. The earliest go first, so that no two rows share one meanwhile."""
    for model in models:
        for name in [each.name for each in model._meta.concrete_fields if isinstance(each, DateField)]:
            rows = model._base_manager.exclude(**{name: None}).order_by(name)
            for pk, value in list(rows.values_list("pk", name)):
                rows.filter(pk=pk).update(**{name: value - shift})


def _assert_nothing_of_this_machine(rows):
    blobs = [
        base64.b64decode(columns[field.attname] or "")
        for label, each in rows.items()
        for field in apps.get_model(label)._meta.concrete_fields
        if isinstance(field, BinaryField)
        for columns in each.values()
    ]
    everything = b"".join([json.dumps(rows).encode(), *blobs])
    for text in (Path.cwd(), settings.OO_HOME, sys.base_prefix + os.sep, f"{socket.gethostname()}:"):
        assert str(text).encode() not in everything, text


def _answers(database):
    with snapshot.restored(database):
        return json.loads(json.dumps(visit(database["token"])))


def _lasting(first, second, key=""):
    """What two visits agree on, without wording. New ids and times differ, and their fields are printed."""
    if key in OPEN_TO_CHANGE or (key in WORDING and not isinstance(first, dict)):
        return ANY
    if isinstance(first, dict):
        return {name: _lasting(value, second[name], name) for name, value in first.items()}
    if isinstance(first, list):
        return [_lasting(*pair, key) for pair in zip(first, second, strict=True)]
    if json.dumps(first) == json.dumps(second):
        return first
    print(f"{key} differs between visits, and is not compared: {first}")
    return ANY
