import sqlite3
import subprocess
import sys
from contextlib import closing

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
