"""Creating and migrating the database, which every command does first."""

import fcntl
import sys
from collections.abc import Container, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.db import connection, transaction
from django.db.migrations import Migration
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder
from django.db.migrations.state import ProjectState
from django.utils.module_loading import import_string

# Any number will do, so long as every process that shares the database uses the same one.
_ADVISORY_LOCK = int.from_bytes(b"oO-admin")


@contextmanager
def setup_lock() -> Iterator[None]:
    """Let processes that start together prepare the database one at a time."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_lock(%s)", [_ADVISORY_LOCK])
            try:
                yield
            finally:
                cursor.execute("SELECT pg_advisory_unlock(%s)", [_ADVISORY_LOCK])
    else:
        with (settings.OO_HOME / "setup.lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield


class _WholeMigrations(MigrationExecutor):
    """Django notes some migrations only after their commit. A kill in between would fail later starts."""

    def apply_migration(
        self, state: ProjectState, migration: Migration, fake: bool = False, fake_initial: bool = False
    ) -> ProjectState:
        whole = transaction.atomic() if migration.atomic else nullcontext()
        # SQLite cannot turn these checks off inside a transaction. Django runs them as each migration ends.
        with connection.constraint_checks_disabled(), whole:
            return super().apply_migration(state, migration, fake, fake_initial)


def migrate() -> None:
    # Even the look is locked: SQLite refuses, rather than queues, a second switch of a new file to WAL.
    with setup_lock():
        applied = MigrationRecorder(connection).applied_migrations()
        if pending := _some_file_is_not_among(applied):
            if applied:
                print("Upgrading the database. With much stored, this takes some minutes.", file=sys.stderr)
            executor = _WholeMigrations(connection)
            executor.migrate(executor.loader.graph.leaf_nodes())
        # Roles and built-in policies are stored after the last migration, so a kill can leave them out.
        if pending or not all(import_string(check)() for check in settings.OO_SETUP_CHECKS):
            call_command("migrate", interactive=False, verbosity=0)


def _some_file_is_not_among(applied: Container[tuple[str, str]]) -> bool:
    """By the names alone. Importing the migrations and building their graph would slow every start."""
    return any(
        (app.label, file.stem) not in applied
        for app in apps.get_app_configs()
        for file in Path(app.path).glob("migrations/[!_~.]*.py")
    )
