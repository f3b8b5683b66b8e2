"""The decorators that compile kernels, and the cache that keeps compiled code between runs.

Kernels never allocate: Python hands them every array. That lets them run without Numba's reference
counts, whose atomic updates would otherwise be paid for each array of each named tuple at each call.
"""

import contextlib
import functools
import hashlib
import os
import pickle
import re
import sys
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
import platformdirs
from numba.core import caching, codegen, compiler, serialize
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"_nrt": False, "no_cfunc_wrapper": True, "error_model": "numpy"}

# Kernels index with unsigned integers, because the check for a negative index stops vectorisation.
signed: Callable[[Any], Any] = np.int64
unsigned: Callable[[Any], Any] = np.uint64

#: Each is called just before a kernel is compiled, which happens once for an installation.
compile_listeners: list[Callable[[], None]] = []


def kernel(function: Function, *, nogil: bool = True) -> Function:
    """Compile a function that Python calls. It releases the GIL, and is cached on disk."""
    dispatcher = numba.njit(nogil=nogil, **_OPTIONS)(function)
    dispatcher._cache = _KernelCache(function)
    return dispatcher


def kernel_with_gil(function: Function) -> Function:
    """A kernel that reads Python objects."""
    return kernel(function, nogil=False)


def step(function: Function) -> Function:
    """Compile a function that only kernels call. It becomes part of each of them."""
    options = {"no_cpython_wrapper": True, "forceinline": True, "pipeline_class": _StepCompiler}
    return numba.njit(**options, **_OPTIONS)(function)


def view(function: Function) -> Function:
    """Like `step`, for a function that returns a slice, which Numba allows only where it is inlined."""
    return numba.njit(inline="always", **_OPTIONS)(function)


class _StepLibrary(codegen.JITCodeLibrary):
    """A step's LLVM code, left for its kernel to optimise and emit. That saves a third of compile time."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # the copy that callers take in
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"
        super()._finalize_final_module()


class _StepCompiler(compiler.Compiler):
    def define_pipelines(self) -> Any:
        self.state.library = _StepLibrary(self.state.targetctx.codegen(), self.state.func_id.func_qualname)
        return super().define_pipelines()


def cache_folder() -> Path:
    """The folder for compiled kernels: under `NUMBA_CACHE_DIR` if set, else in the user's own cache."""
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    return Path(chosen, "basketry") if chosen else platformdirs.user_cache_path("basketry")


@functools.cache
def _source_digest(module: str) -> str:
    """A digest of an engine module and of all the engine modules that it draws on."""
    source = Path(__file__).with_name(f"{module}.py").read_text(encoding="utf-8")
    imported = re.findall(r"^from basketry\.engine\.(\w+) import", source, flags=re.MULTILINE)
    return hashlib.sha256("".join([source, *map(_source_digest, imported)]).encode()).hexdigest()


class _KernelCache(caching.NullCache):
    """One checksummed file for each compiled kernel, named after all that its code depends on.

    Numba's own cache misses changes in a callee's file, raises where no folder is writable, and runs
    whatever a damaged file holds. With this one, each of those only costs a compilation.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def _path(self, signature: Any, target: Any) -> Path:
        module = self._function.__module__.rpartition(".")[2]
        compiler_key = (numba.__version__, numba.config.BOUNDSCHECK, sys.version, target.magic_tuple())
        key = repr((_source_digest(module), str(signature), compiler_key))
        return cache_folder() / f"{self._function.__name__}-{hashlib.sha256(key.encode()).hexdigest()[:24]}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        with contextlib.suppress(OSError):
            stored = self._path(signature, context.codegen()).read_bytes()
            checksum, payload = stored[:32], stored[32:]
            if hashlib.sha256(payload).digest() == checksum:
                rtsys.initialize(context)
                return compiler.CompileResult._rebuild(context, *pickle.loads(payload))
        for listener in compile_listeners:
            listener()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        path = self._path(getattr(signature, "args", signature), compiled.codegen)
        payload = serialize.dumps(compiled._reduce())
        draft = path.with_suffix(f".{uuid.uuid4().hex}")
        with contextlib.suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            try:
                draft.write_bytes(hashlib.sha256(payload).digest() + payload)
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)
