"""Keeps a kernel's machine code in a file, and loads it.

numba has a cache of its own, but reading it takes a process 0.7 s and 125 MB. LLVM alone takes a tenth of
that time and half of that memory, so numba is imported only to compile.
"""

import hashlib
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

import llvmlite
import llvmlite.binding as llvm

from oo_admin.kernels.parameters import Parameter

_DIGEST_BYTES = hashlib.sha256().digest_size
_lock = threading.Lock()


def address_of(
    body: Callable[..., None], parameters: tuple[Parameter, ...], sources: tuple[bytes, ...]
) -> int:
    """Of machine code that lasts as long as the process. `sources` are the files that it is made from."""
    source = Path(body.__code__.co_filename)
    version = hashlib.sha256(repr((sources, llvmlite.__version__, _processor())).encode()).hexdigest()
    symbol = f"{source.stem}.{body.__name__}.{version[:16]}"
    files = [folder / f"{symbol}.kernel" for folder in (source.parent / "__pycache__", _users_cache())]
    with _lock:
        if not (address := _engine().get_function_address(symbol)):
            code = next(filter(None, map(_read, files)), None)
            if code is None:
                _explain_the_wait()
                from oo_admin.kernels.compiler import compile_kernel

                code = compile_kernel(body, parameters, _machine(), symbol)
                _keep(code, files)
            _engine().add_object_file(llvm.ObjectFileRef.from_data(code))
            _engine().finalize_object()
            address = _engine().get_function_address(symbol)
    return int(address)


@cache
def _explain_the_wait() -> None:
    """Once for a process, however many kernels it compiles."""
    print(
        "Compiling oO Admin's kernels for this machine: about ten seconds, once.", file=sys.stderr, flush=True
    )


def _users_cache() -> Path:
    home = os.path.expanduser("~")  # noqa: PTH111 (pathlib's raises for an account without a home)
    return Path(os.environ.get("XDG_CACHE_HOME") or f"{home}/.cache", "oo-admin")


def _read(file: Path) -> bytes | None:
    """None if it is absent or damaged."""
    with suppress(OSError):
        data = file.read_bytes()
        if data[:_DIGEST_BYTES] == hashlib.sha256(data[_DIGEST_BYTES:]).digest():
            return data[_DIGEST_BYTES:]
    return None


def _keep(code: bytes, files: list[Path]) -> None:
    """In the first of them that can be written. If none can, the next process compiles again."""
    for file in files:
        with suppress(OSError):
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(hashlib.sha256(code).digest() + code)
            return


@cache
def _processor() -> tuple[str, str]:
    return llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()


def _machine() -> llvm.TargetMachine:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(*_processor(), opt=3, codemodel="jitdefault", jit=True)


@cache
def _engine() -> llvm.ExecutionEngine:
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), _machine())
