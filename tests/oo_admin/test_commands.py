import sqlite3
import subprocess
import sys
from contextlib import closing, nullcontext
from unittest.mock import Mock

import pytest
from django.contrib.auth.models import Group, Permission
from django.core.management import call_command
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from oo_admin.commands import ConsoleCommand
from oo_admin.database_setup import migrate
from policies.models import ActivePolicy
from tests.harness.postgres_server import PostgresServer
from tests.harness.programs import environment, oo_admin

COUNT_USERS = """
import django
django.setup()
from django.contrib.auth.models import User
from django.core.management import call_command
from oo_admin.commands import ConsoleCommand

class CountUsers(ConsoleCommand):
    def handle(self, **options):
        print(User.objects.count())

call_command(CountUsers())
"""


def test_commands_that_start_together_all_find_a_migrated_database(tmp_path):
    env = environment(tmp_path, DJANGO_SETTINGS_MODULE="oo_admin.settings")
    commands = [
        subprocess.Popen([sys.executable, "-c", COUNT_USERS], env=env, stdout=subprocess.PIPE, text=True)
        for _ in range(3)
    ]
    assert [command.communicate(timeout=120)[0] for command in commands] == ["0\n"] * 3
    with closing(sqlite3.connect(tmp_path / "oo-admin.sqlite3")) as database:
        applied = database.execute("SELECT app, name FROM django_migrations").fetchall()
    assert len(applied) == len(set(applied))


def test_a_damaged_database_is_one_line_that_names_it(tmp_path):
    (tmp_path / "oo-admin.sqlite3").write_text("This is not a database. " * 100)
    finished = oo_admin("beat", home=tmp_path)
    assert finished.returncode == 1
    assert finished.stderr.count("\n") == 1
    assert finished.stderr.startswith("oo-admin: Cannot use the database")
    assert "oo-admin.sqlite3: file is not a database" in finished.stderr


KILLED_AFTER_THE_LAST_MIGRATION = """
import os, signal, django
django.setup()
from django.core.management.commands import migrate
migrate.emit_post_migrate_signal = lambda *_, **__: os.kill(os.getpid(), signal.SIGKILL)
django.core.management.call_command("migrate", verbosity=0)
"""


@pytest.mark.drill
def test_the_next_command_mends_a_kill_at_the_end_of_the_first_migration(tmp_path):
    def stored():
        with closing(sqlite3.connect(tmp_path / "oo-admin.sqlite3")) as database:
            tables = ("policies_activepolicy", "auth_group_permissions")
            return [bool(database.execute(f"SELECT * FROM {table}").fetchall()) for table in tables]

    env = environment(tmp_path) | {"DJANGO_SETTINGS_MODULE": "oo_admin.settings"}
    killed = subprocess.run([sys.executable, "-c", KILLED_AFTER_THE_LAST_MIGRATION], env=env, check=False)
    assert (killed.returncode, stored()) == (-9, [False, False])
    assert oo_admin("prune", "--older-than=1", home=tmp_path).returncode == 0
    assert stored() == [True, True]


KILLED_BEFORE_A_MIGRATION_IS_NOTED = """
import os, signal, sys
from django.db.migrations.recorder import MigrationRecorder
from oo_admin.cli import main

note = MigrationRecorder.record_applied
def die_or_note(self, app, name):
    return os.kill(os.getpid(), signal.SIGKILL) if app == "auth" else note(self, app, name)
MigrationRecorder.record_applied = die_or_note
sys.argv = ["oo-admin", "prune", "--older-than=1"]
main()
"""


@pytest.mark.drill
@pytest.mark.parametrize("server", [nullcontext, PostgresServer])
def test_a_kill_between_a_migration_and_its_record_does_not_stop_the_next_start(tmp_path, server):
    with server() as postgres:
        env = {"DATABASE_URL": postgres.url} if postgres else {}
        program = [sys.executable, "-c", KILLED_BEFORE_A_MIGRATION_IS_NOTED]
        assert subprocess.run(program, env=environment(tmp_path) | env, check=False).returncode == -9
        again = oo_admin("prune", "--older-than=1", home=tmp_path, env=env)
    assert again.returncode == 0, again.stderr


class Idle(ConsoleCommand):
    def handle(self, **options):
        pass


@pytest.mark.django_db
@pytest.mark.parametrize("lost", [Permission, ActivePolicy])
def test_a_set_up_that_was_cut_short_is_completed_once(lost, monkeypatch):
    def stored():
        return lost.objects.count(), Group.permissions.through.objects.count()

    whole = stored()
    lost.objects.all().delete()
    call_command(Idle())
    assert stored() == whole
    monkeypatch.setattr(
        "oo_admin.database_setup.call_command", lambda *_, **__: pytest.fail("It migrated again.")
    )
    call_command(Idle())


@pytest.mark.django_db
def test_a_start_reads_the_migrations_only_if_one_is_unapplied(monkeypatch, capsys):
    read = []
    monkeypatch.setattr("oo_admin.database_setup._WholeMigrations", lambda _: read.append(1) or Mock())
    monkeypatch.setattr("oo_admin.database_setup.call_command", Mock())
    migrate()
    assert not read
    MigrationRecorder(connection).record_unapplied("auth", "0012_alter_user_first_name_max_length")
    migrate()
    assert read
    assert capsys.readouterr().err.count("Upgrading the database") == 1


def test_a_command_loads_no_large_library_before_it_needs_it(tmp_path):
    finished = oo_admin("simulate", "--help", home=tmp_path, env={"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {line.split("|")[-1].strip() for line in finished.stderr.splitlines()}
    assert "numpy" in loaded
    assert not loaded & {
        "celery",
        "httpx",
        "llvmlite",
        "ninja",
        "pandas",
        "plotly",
        "pyarrow.compute",
        "scipy",
    }
