"""The base of every `oo-admin` command, and the errors that set its exit status."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.core.management import BaseCommand, CommandError
from django.db import DatabaseError, OperationalError, connection

from oo_admin.database_setup import migrate
from oo_admin.errors import InvalidInput, one_line

EXIT_WORK_FAILED = 1
EXIT_BAD_INPUT = 2
EXIT_GATE_NOT_MET = 3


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
                migrate()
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
