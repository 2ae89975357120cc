"""The command line, and what a new process reads from its environment."""

import argparse
import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from django.conf import settings
from django.core.management import CommandError, call_command, get_commands, load_command_class
from django.core.management.base import BaseCommand
from django.db import connection

from tests.harness.identity_provider import IdentityProvider
from tests.harness.programs import environment
from tests.release.pins import requires

ROOT = Path(__file__).parents[3]
DJANGOS_FLAGS = {
    flag for each in BaseCommand().create_parser("", "")._actions for flag in each.option_strings
}


def commands(folder):
    for name, app in get_commands().items():
        if app.partition(".")[0] in ("oo_admin", "policies", "simulations"):
            parser = load_command_class(app, name).create_parser("oo-admin", name)
            yield from _arguments(name, parser._actions)
            if name == "simulate":
                yield f"simulate --judge claude-code means {parser.parse_args(['--judge=claude-code']).judge}"


def _arguments(command, actions):
    actions = [each for each in actions if each.help != argparse.SUPPRESS]
    # A subcommand is one to its user whether it has a parser of its own or is a mere choice.
    if verb := next((each for each in actions if each.choices and not each.option_strings), None):
        shared = [each for each in actions if each is not verb]
        for name in verb.choices:
            own = verb.choices[name]._actions if isinstance(verb.choices, dict) else []
            yield from _arguments(f"{command} {name}", shared + own)
        return
    required, position = [], 0
    for action in actions:
        position += not action.option_strings
        spellings = action.option_strings or [f"argument-{position}"]
        if action.required:
            required.append(spellings[0])
        takes = {0: "", "+": " VALUE...", "*": " VALUE..."}.get(action.nargs, " VALUE")
        for spelling in set(spellings) - DJANGOS_FLAGS:
            yield f"{command} {spelling}{takes}"
            yield from (f"{command} {spelling} may be {choice}" for choice in action.choices or ())
    yield requires(command, required)


def exit_statuses(folder):
    for words in (
        "simulate --n-users=0",
        "simulate --n-users=1 --n-rounds=1 --judge-command=false",
        "simulate --n-users=500 --policies linucb-v1 random --fail-if-worse",
        "policy train too-few --served",
    ):
        try:
            call_command(*words.split())
        except CommandError as error:
            yield f"{words} exits with {error.returncode}"


def make_targets(folder):
    targets = re.findall(r"^(install|run|test):", (ROOT / "Makefile").read_text(), flags=re.MULTILINE)
    return [f"make {target}" for target in targets]


PLUGIN = """
from policies.plugin import FixedRule, greedy

class Oldest(FixedRule):
    label = "The oldest task"

    def choose(self, state, situation, eligible, noise):
        return greedy(situation.age_days, eligible, noise(1)[0])
"""

# Starts the installed program, notes each variable that it looks up, and opens the form for a new policy.
FIRST_START = """
import os, sys
from importlib.metadata import entry_points

looked_up, look_up = set(), type(os.environ).__getitem__
type(os.environ).__getitem__ = lambda self, name: looked_up.add(name) or look_up(self, name)
sys.argv = ["oo-admin", "token", "admin"]
entry_points(group="console_scripts")["oo-admin"].load()()

from django.contrib.auth.models import User
from django.test import Client, override_settings

client = Client(headers={"host": "localhost"})
client.force_login(User.objects.get(username="admin"))
with override_settings(STORAGES=%r):
    if "The oldest task" in client.get("/policies/new/").text:
        print("offers the plug-in")
print(*looked_up, sep="\\n")
"""


def _spare_it_the_migrations(home):
    if connection.vendor == "sqlite":
        home.mkdir()
        with closing(sqlite3.connect(connection.settings_dict["NAME"])) as migrated:
            migrated.execute("VACUUM INTO ?", [str(home / "oo-admin.sqlite3")])


def environment_and_plugins(folder):
    """Both are read once, when a process starts, so one new process shows them."""
    (folder / "oldest.py").write_text(PLUGIN)
    (metadata := folder / "oldest-1.dist-info").mkdir()
    (metadata / "METADATA").write_text("Name: oldest\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text("[oo_admin.algorithms]\noldest = oldest:Oldest\n")
    _spare_it_the_migrations(folder / "oo-admin")
    # The sender is only read when there is a mail server. Nothing is sent.
    mail = {"OO_EMAIL_URL": "smtp://localhost", "OO_EMAIL_FROM": "oo@example.com"}
    # Most variables of single sign-on are likewise read only when there is a provider.
    with IdentityProvider() as provider:
        printed = subprocess.run(
            [sys.executable, "-c", FIRST_START % settings.STORAGES],
            env=environment("", XDG_DATA_HOME=str(folder), **mail, **provider.env),
            cwd=folder,
            stdout=subprocess.PIPE,
            text=True,
            check=True,
            timeout=120,
        ).stdout.splitlines()
    if "offers the plug-in" in printed:
        yield "loads the entry points in oo_admin.algorithms"
    ours = r"(OO|ANTHROPIC)_\w+|(DATABASE|REDIS)_URL|XDG_DATA_HOME"
    yield from (f"reads {name}" for name in printed if re.fullmatch(ours, name))
