"""The `oo-admin` program."""

import os
import sys

from oo_admin.environment import BadSetting
from oo_admin.home import UnusableHome
from oo_admin.runtime import lasting_objects, tune_process
from oo_admin.terminal import allow_any_text


def main() -> None:
    allow_any_text()
    os.environ["DJANGO_SETTINGS_MODULE"] = "oo_admin.settings"
    tune_process()

    with lasting_objects():
        import django
        from django.core.management import execute_from_command_line

        from oo_admin.commands import EXIT_BAD_INPUT

    try:
        with lasting_objects():
            django.setup()
        execute_from_command_line(["oo-admin", *sys.argv[1:]])
    except (BadSetting, UnusableHome) as error:
        print(f"oo-admin: {error}", file=sys.stderr)
        sys.exit(EXIT_BAD_INPUT)
