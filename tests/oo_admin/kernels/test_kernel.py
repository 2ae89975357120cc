import os
import subprocess
import sys

import numpy as np
import pytest

from oo_admin.kernels.kernel import kernel
from oo_admin.kernels.layout import BLOCK
from oo_admin.kernels.sums import add_dot


@kernel(
    total="changes f8[user]",
    left="f8[term, user]",
    right="f8[term, user]",
    scale="f8",
    added="makes f8[copy, user]",
    dot="scratch f8[user]",
)
def add_scaled(users, total, left, right, scale, added, dot):
    add_dot(users, dot, left, right)
    for user in users:
        total[user] += scale * dot[user]
        for copy in range(len(added)):
            added[copy, user] += scale * dot[user]


@pytest.mark.parametrize("n_users", [0, 1, BLOCK, 2 * BLOCK + 3])
@pytest.mark.parametrize("n_terms", [0, 1, 2, 3, 7, 8])
def test_it_rounds_as_numpy_does_whatever_the_sizes(n_users, n_terms):
    left, right = np.random.default_rng(0).normal(size=(2, n_terms, n_users))
    total = np.ones(n_users)
    [added] = add_scaled(total, left, right, 0.3, copy=2)
    wanted = 0.3 * sum(left * right, np.zeros(n_users))
    assert (added.tolist(), total.tolist()) == ([wanted.tolist()] * 2, (1 + wanted).tolist())


def test_arrays_of_other_types_and_strides_are_converted_and_what_is_read_is_broadcast():
    table = np.zeros((3, 2), np.float32)
    add_scaled(table[:, 1], np.arange(6).reshape(3, 2).T, [[True], [False]], 2)
    assert table.tolist() == [[0, 0], [0, 4], [0, 8]]


@pytest.mark.parametrize(
    ("shapes", "named"),
    [
        (((3,), (2, 3), (4, 3)), "right"),
        (((3,), (2, 4), (2, 4)), "left"),
        (((3,), (1, 2, 3), (2, 3)), "left"),
        (((1,), (2, 3), (2, 3)), "total"),
    ],
)
def test_shapes_that_disagree_are_refused_before_any_memory_is_touched(shapes, named):
    with pytest.raises(ValueError, match=f"{named} has the shape"):
        add_scaled(*map(np.zeros, shapes), 1)


def test_a_read_only_array_is_not_changed():
    with pytest.raises(ValueError, match="total is read-only"):
        add_scaled(np.frombuffer(bytes(8)), [[1]], [[1]], 1)


@pytest.mark.drill
def test_a_kernel_that_needs_numbas_runtime_is_refused():
    @kernel(values="changes f8[user]")
    def checked(users, values):
        if values[0] < 0:
            raise ValueError

    with pytest.raises(TypeError, match="neither allocate nor raise"):
        checked(np.ones(1))


PROGRAM = """
import sys
from oo_admin.kernels.kernel import kernel

@kernel(numbers="makes i8[user]")
def fill(users, numbers):
    for user in users:
        numbers[user] = {}

print(fill(user=1)[0][0], "compiled" if "numba" in sys.modules else "loaded")
"""


@pytest.mark.drill
def test_machine_code_is_kept_until_it_is_damaged_or_its_source_changes(tmp_path):
    def run(number):
        (tmp_path / "program.py").write_text(PROGRAM.format(number))
        env = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache")}
        return subprocess.check_output([sys.executable, tmp_path / "program.py"], env=env, text=True).strip()

    assert [run(1), run(1)] == ["1 compiled", "1 loaded"]
    [kept] = tmp_path.glob("__pycache__/*")
    kept.write_bytes(kept.read_bytes()[:-9])
    assert [run(1), run(2)] == ["1 compiled", "2 compiled"]


@pytest.mark.drill
def test_a_process_that_outlives_an_upgrade_does_not_pass_its_code_off_as_the_new(tmp_path):
    program = tmp_path / "program.py"
    program.write_text(
        PROGRAM.format(1).replace("print(", f"open(__file__, 'w').write({PROGRAM.format(2)!r})\nprint(")
    )
    outputs = [subprocess.check_output([sys.executable, program], text=True).strip() for _ in range(2)]
    assert outputs == ["1 compiled", "2 compiled"]


@pytest.mark.drill
def test_only_a_process_that_compiles_explains_the_wait(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM.format(1))
    command, env = [sys.executable, tmp_path / "program.py"], os.environ | {"XDG_CACHE_HOME": str(tmp_path)}
    first, second = (subprocess.run(command, env=env, capture_output=True, check=True) for _ in range(2))
    assert (first.stderr.count(b"Compiling"), second.stderr) == (1, b"")


@pytest.mark.drill
def test_an_installation_that_cannot_be_written_keeps_its_code_in_the_users_cache(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM.format(1))
    (tmp_path / "__pycache__").touch()

    def run(cache):
        env = os.environ | {"XDG_CACHE_HOME": str(cache)}
        return subprocess.check_output([sys.executable, tmp_path / "program.py"], env=env, text=True).strip()

    assert [run(tmp_path / "cache"), run(tmp_path / "cache")] == ["1 compiled", "1 loaded"]
    assert run(tmp_path / "__pycache__") == "1 compiled"
