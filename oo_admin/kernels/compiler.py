"""From a kernel's Python to an object file that needs nothing of numba."""

from collections.abc import Callable
from functools import cache
from inspect import isfunction
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np
from numba.extending import intrinsic, register_jitable
from numba.types import CPointer

from oo_admin.kernels.layout import BLOCK, CACHE_LINE
from oo_admin.kernels.parameters import Parameter, axes_of

# Dividing by zero raises nothing. There is no fast maths, so a kernel rounds as numpy does.
_OPTIONS = {"error_model": "numpy"}
# In numpy's C interface, the address of an array's data is the first field after the object's header.
_DATA = object.__basicsize__ // np.dtype(np.intp).itemsize

_ENTRY = """
def entry({arrays}, layout, space):
    numbers = carray(pointer(layout[{data}], np.intp), {n_numbers})
    {lengths}, = {read_lengths},
    scratch = -(-space[{data}] // {line}) * {line}
    zeros = carray(pointer(scratch, np.uint8), numbers[-1])
    for start in range(0, n_user, {block}):
        for place in range(len(zeros)):
            zeros[place] = 0
        body(range(np.uint64(min({block}, n_user - start))), {arguments})
"""


def compile_kernel(
    body: Callable[..., None], parameters: tuple[Parameter, ...], machine: llvm.TargetMachine, symbol: str
) -> bytes:
    """`symbol` takes numpy arrays: each parameter but scratch, a `Layout`'s numbers, and its space."""
    _register(body)
    axes, passed = axes_of(parameters), [each for each in parameters if each.role != "scratch"]
    arguments = [_argument(each, len(axes) + place - len(passed)) for place, each in enumerate(parameters)]
    source = _ENTRY.format(
        arrays=", ".join(f"array_{each.name}" for each in passed),
        lengths=", ".join(f"n_{axis}" for axis in axes),
        read_lengths=", ".join(f"numbers[{place}]" for place in range(len(axes))),
        n_numbers=len(axes) + len(parameters) - len(passed) + 1,
        arguments=", ".join(arguments),
        data=_DATA,
        line=CACHE_LINE,
        block=BLOCK,
    )
    scope: dict[str, Any] = {"body": body, "carray": numba.carray, "pointer": _pointer, "np": np}
    exec(source, scope)

    signature = numba.void(*[CPointer(numba.intp)] * (len(passed) + 2))
    entry = numba.cfunc(signature, **_OPTIONS)(scope["entry"])
    module = llvm.parse_assembly(entry.inspect_llvm())
    _keep_only(module, entry.native_name, machine)
    module.get_function(entry.native_name).name = symbol
    code: bytes = machine.emit_object(module)
    return code


def _argument(parameter: Parameter, place: int) -> str:
    """An array about users is moved along, so that the block's first user has the index 0."""
    lengths = [axis if axis.isdigit() else f"n_{axis}" for axis in parameter.axes]
    address = f"array_{parameter.name}[{_DATA}]"
    if parameter.role == "scratch":
        address, lengths[-1] = f"scratch + numbers[{place}]", str(BLOCK)
    elif "user" in parameter.axes:
        address += f" + start * {parameter.dtype.itemsize}"
    data = f"pointer({address}, np.{parameter.dtype.name}{'_' * (parameter.dtype == bool)})"
    return f"carray({data}, ({', '.join(lengths)},))" if lengths else f"{data}[0]"


@intrinsic  # type: ignore[untyped-decorator]
def _pointer(_: Any, address: Any, kind: Any) -> tuple[Any, Callable[..., Any]]:
    result = CPointer(kind.dtype)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.inttoptr(values[0], context.get_value_type(result))

    return result(address, kind), emit


@cache
def _register(function: Callable[..., Any]) -> None:
    """Let numba compile it, and the functions that it calls."""
    register_jitable(**_OPTIONS)(function)
    for name in function.__code__.co_names:
        if isfunction(helper := function.__globals__.get(name)):
            _register(helper)


def _keep_only(module: llvm.ModuleRef, entry: str, machine: llvm.TargetMachine) -> None:
    """Drop all that `entry` does not call. A call into numba's runtime would crash whoever loads the code."""
    for each in (*module.functions, *module.global_variables):
        if not each.is_declaration and each.name != entry:
            each.linkage = llvm.Linkage.internal
    builder = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=1))
    builder.getModulePassManager().run(module, builder)
    outside = [each.name for each in module.functions if each.is_declaration]
    if needed := [name for name in outside if not name.startswith(("llvm.", "sqrt"))]:
        raise TypeError(f"A kernel may neither allocate nor raise, and this one calls {', '.join(needed)}.")
