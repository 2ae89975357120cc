"""The `oo-admin` program."""

import os
import sys

from oo_admin.environment import BadSetting
from oo_admin.home import UnusableHome


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "oo_admin.settings"
    # Work is spread over processes, so threads inside the numeric libraries would only contend.
    # Arrow sizes its pool for computing by OMP_NUM_THREADS.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "ARROW_IO_THREADS"):
        os.environ.setdefault(variable, "1")

    from django.core.management import execute_from_command_line

    from oo_common.commands import EXIT_BAD_INPUT

    try:
        execute_from_command_line(["oo-admin", *sys.argv[1:]])
    except (BadSetting, UnusableHome) as error:
        print(f"oo-admin: {error}", file=sys.stderr)
        sys.exit(EXIT_BAD_INPUT)
