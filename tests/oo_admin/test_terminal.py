import os
import subprocess
import sys

import pytest

PROGRAM = (
    "import sys, oo_admin.terminal as t; t.allow_any_text(); print('\\u22121', len(sys.argv[1]), sys.argv[1])"
)
ASCII_LOCALE = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


@pytest.mark.parametrize(
    ("environment", "printed"),
    [
        (ASCII_LOCALE, "−1 4 Köln\n".encode()),
        (ASCII_LOCALE | {"PYTHONIOENCODING": "ascii"}, b"-1 4 K\\xf6ln\n"),
        ({"PYTHONIOENCODING": "latin-1"}, b"-1 4 K\xf6ln\n"),
    ],
)
def test_arguments_and_output_survive_any_locale(environment, printed):
    command = [sys.executable, "-c", PROGRAM, "Köln".encode()]
    assert subprocess.check_output(command, env=os.environ | environment) == printed
