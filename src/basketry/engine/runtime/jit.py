"""The decorators that compile kernels, and the cache that keeps compiled code between runs.

Kernels never allocate: Python hands them every array. That lets them run without Numba's reference
counts, whose atomic updates would otherwise be paid for each array of each named tuple at each call.
"""

import contextlib
import functools
import hashlib
import importlib.resources
import os
import pickle
import re
import sys
import time
import uuid
from collections.abc import Callable, Iterator
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any, TypeVar

import llvmlite
import numba
import numpy as np
import platformdirs
from numba.core import caching, codegen, compiler, serialize
from numba.core.runtime import rtsys

from basketry.engine.runtime.collector import collector_paused
from basketry.errors import SettingError

if numba.config.DISABLE_JIT:
    raise SettingError(
        "Basketry needs Numba's compiler, which is switched off. Unset NUMBA_DISABLE_JIT for this program: "
        "the engine uses machine instructions that cannot run as plain Python."
    )

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"_nrt": False, "no_cfunc_wrapper": True, "error_model": "numpy"}

_ENGINE = Path(__file__).resolve().parents[1]
#: The `NUMBA_...` variables that change the compiled code.
_COMPILER_SETTINGS = ("OPT", "BOUNDSCHECK", "LOOP_VECTORIZE", "SLP_VECTORIZE", "DEBUGINFO_DEFAULT")
_DIGEST_BYTES = hashlib.sha256().digest_size
#: The name of a cached kernel, or of one that was being written. Other files in the folder are never deleted.
_CACHE_FILE = re.compile(r"\w+-[0-9a-f]{24}(\.[0-9a-f]{32})?")
#: A kernel that is unused for three months is taken to be of an environment that is gone. A monthly job keeps its own.
_IDLE_SECONDS = 90 * 86_400

# Kernels index with unsigned integers, because the check for a negative index stops vectorisation.
signed: Callable[[Any], Any] = np.int64
unsigned: Callable[[Any], Any] = np.uint64

# Numba widens a mix of signed and unsigned integers to a float, so kernels need unsigned constants.
ZERO = unsigned(0)
ONE = unsigned(1)

#: Each is called just before a kernel is compiled, which happens once for an installation.
compile_listeners: list[Callable[[], None]] = []


def kernel(function: Function, *, nogil: bool = True) -> Function:
    """Compile a function that Python calls. It releases the GIL, and is cached on disk."""
    dispatcher = numba.njit(nogil=nogil, **_OPTIONS)(function)
    dispatcher._cache = _KernelCache(function)
    dispatcher.compile = collector_paused()(dispatcher.compile)
    return dispatcher


def kernel_with_gil(function: Function) -> Function:
    """A kernel that reads Python objects."""
    return kernel(function, nogil=False)


def step(function: Function, **more: Any) -> Function:
    """Compile a function that only kernels call. It becomes part of each of them."""
    options = {"no_cpython_wrapper": True, "forceinline": True, "pipeline_class": _StepCompiler}
    return numba.njit(**options, **more, **_OPTIONS)(function)


def reordering_step(function: Function) -> Function:
    """A `step` whose sums of floats may be added in any order, which lets them be vectorised."""
    return step(function, fastmath={"reassoc", "contract"})


def view(function: Function) -> Function:
    """Like `step`, for a function that returns a slice, which Numba allows only where it is inlined."""
    return numba.njit(inline="always", **_OPTIONS)(function)


class _StepLibrary(codegen.JITCodeLibrary):
    """The LLVM code of a `@step` function, which is neither optimised nor turned into machine code here.

    Both happen anyway in each kernel that inlines it, so skipping them saves a third of the compile time.
    """

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # Keep a copy with the function bodies, for kernels to inline.
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"  # LLVM emits no machine code for these.
        super()._finalize_final_module()


class _StepCompiler(compiler.Compiler):
    def define_pipelines(self) -> Any:
        self.state.library = _StepLibrary(self.state.targetctx.codegen(), self.state.func_id.func_qualname)
        return super().define_pipelines()


def cache_folder() -> Path:
    """The folder for compiled kernels: under `NUMBA_CACHE_DIR` if set, else in the user's own cache."""
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    return Path(chosen, "basketry") if chosen else platformdirs.user_cache_path("basketry")


def _digest(*parts: object) -> bytes:
    return hashlib.sha256(repr(parts).encode()).digest()


@functools.cache
def _installation() -> bytes:
    """Identifies this copy of the engine in this Python environment."""
    return _digest(str(_ENGINE), sys.prefix)


@functools.cache
def _build() -> bytes:
    """Identifies the engine's source and its compiler. A kernel includes its callees, from any engine module."""
    # A frozen program may show no files at all. Nothing then tells its versions apart, so each run is its own build.
    modules = list(_modules(importlib.resources.files("basketry.engine"))) or uuid.uuid4()
    return _digest(modules, numba.__version__, llvmlite.__version__, sys.version)


def _modules(folder: Traversable) -> Iterator[tuple[str, bytes]]:
    """The name and content of each module under a folder, which may be in a zip file or hold only bytecode."""
    for path in sorted(folder.iterdir(), key=lambda path: path.name):
        if path.name.endswith((".py", ".pyc")):
            yield path.name, path.read_bytes()
        elif path.is_dir() and path.name != "__pycache__":
            yield from _modules(path)


@functools.cache
def _drop_unusable(folder: Path) -> None:
    """Delete the kernels that an earlier build of this installation wrote, and those that nobody has loaded lately."""
    for path in folder.iterdir():
        with contextlib.suppress(OSError):
            with path.open("rb") as file:
                installation, build = file.read(_DIGEST_BYTES), file.read(_DIGEST_BYTES)
            is_replaced = installation == _installation() and build != _build()
            is_idle = time.time() - path.stat().st_mtime > _IDLE_SECONDS
            if _CACHE_FILE.fullmatch(path.name) and (is_replaced or is_idle):
                path.unlink()


class _KernelCache(caching.NullCache):
    """One checksummed file for each compiled kernel, named after all that its code depends on.

    Numba's own cache misses changes in a callee's file, raises where no folder is writable, and runs
    whatever a damaged file holds. With this one, each of those only costs a compilation.

    A file holds three digests (of the installation that wrote it, of its build, and of the code) and then the code.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def _path(self, signature: Any, target: Any) -> Path:
        settings = [getattr(numba.config, name) for name in _COMPILER_SETTINGS]
        key = _digest(_build(), self._function.__module__, str(signature), settings, target.magic_tuple())
        return cache_folder() / f"{self._function.__name__}-{key.hex()[:24]}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        path = self._path(signature, context.codegen())
        with contextlib.suppress(OSError):
            stored = path.read_bytes()[2 * _DIGEST_BYTES :]
            checksum, payload = stored[:_DIGEST_BYTES], stored[_DIGEST_BYTES:]
            if hashlib.sha256(payload).digest() == checksum:
                with contextlib.suppress(OSError):  # A read-only cache serves too.
                    os.utime(path)
                rtsys.initialize(context)
                return compiler.CompileResult._rebuild(context, *pickle.loads(payload))
        for listener in compile_listeners:
            listener()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        path = self._path(getattr(signature, "args", signature), compiled.codegen)
        payload = serialize.dumps(compiled._reduce())
        unfinished = path.with_suffix(f".{uuid.uuid4().hex}")
        with contextlib.suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            _drop_unusable(path.parent)
            try:
                unfinished.write_bytes(_installation() + _build() + hashlib.sha256(payload).digest() + payload)
                unfinished.replace(path)
            finally:
                unfinished.unlink(missing_ok=True)
