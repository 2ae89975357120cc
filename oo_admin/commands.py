"""The base of every `oo-admin` command, and the errors that set its exit status."""

import fcntl
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, call_command
from django.db import DatabaseError, OperationalError, connection, transaction
from django.db.migrations import Migration
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.state import ProjectState
from django.utils.module_loading import import_string

from oo_admin.errors import InvalidInput, one_line

EXIT_WORK_FAILED = 1
EXIT_BAD_INPUT = 2
EXIT_GATE_NOT_MET = 3

# Any number will do, so long as every process that shares the database uses the same one.
_ADVISORY_LOCK = int.from_bytes(b"oO-admin")


class WorkFailed(CommandError):
    """The work failed, or its verdict is `invalid`."""

    def __init__(self, message: str) -> None:
        super().__init__(message, returncode=EXIT_WORK_FAILED)


class BadInput(CommandError):
    """The input was refused and nothing was stored. The message names the field, row or file."""

    def __init__(self, message: str) -> None:
        super().__init__(message, returncode=EXIT_BAD_INPUT)


class GateNotMet(CommandError):
    """The work is done, but a gate that the caller asked for was not met."""

    def __init__(self, message: str) -> None:
        super().__init__(message, returncode=EXIT_GATE_NOT_MET)


def flag_of(field: str) -> str:
    return f"--{field.replace('_', '-')}"


def flag_errors(error: InvalidInput) -> BadInput:
    """A line for each problem, which starts with its field's flag."""
    return BadInput("\n".join(f"{flag_of(field)}: {text}" for field, text in error.problems.items()))


class ConsoleCommand(BaseCommand):
    """A command that finds the database created and migrated."""

    requires_system_checks = []

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            with _explained(DatabaseError):
                _migrate()
            with _explained(OperationalError):
                return super().execute(*args, **options)
        except CommandError as error:
            if options.get("traceback") or not getattr(self, "_called_from_command_line", False):
                raise
            # Django would put the name of the error's class in front.
            self.stderr.write(f"oo-admin: {error}")
            sys.exit(error.returncode)


@contextmanager
def _explained(failure: type[DatabaseError]) -> Iterator[None]:
    try:
        yield
    except failure as error:
        name = connection.settings_dict["NAME"]
        raise WorkFailed(f"Cannot use the database {name}: {one_line(error)}") from error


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


def _migrate() -> None:
    # Even the look is locked: SQLite refuses, rather than queues, a second switch of a new file to WAL.
    with setup_lock():
        executor = _WholeMigrations(connection)
        latest = executor.loader.graph.leaf_nodes()
        if pending := executor.migration_plan(latest):
            executor.migrate(latest, pending)
        # Roles and built-in policies are stored after the last migration, so a kill can leave them out.
        if pending or not all(import_string(check)() for check in settings.OO_SETUP_CHECKS):
            call_command("migrate", interactive=False, verbosity=0)
