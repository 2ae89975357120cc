"""Limits are checked before the memory is spent."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.drills.oversized import CASES
from tests.harness.programs import environment

pytestmark = pytest.mark.drill


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outcomes")
    subprocess.run(
        [sys.executable, "-m", "tests.drills.oversized", folder],
        env=environment(tmp_path_factory.mktemp("home"), DJANGO_SETTINGS_MODULE="oo_admin.settings"),
        cwd=Path(__file__).parents[2],
        check=True,
        timeout=300,
    )
    return folder


@pytest.mark.parametrize("name", CASES)
def test_it_is_refused_under_a_cap_on_memory(outcomes, name):
    *_, refusal = CASES[name]
    outcome = (outcomes / name).read_text()
    assert refusal in outcome, outcome[:300]
