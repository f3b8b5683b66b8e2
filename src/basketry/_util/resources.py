"""The memory and threads that a call may use, and the budgets that its work is charged to."""

import contextlib
import functools
import math
import re
import threading
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import psutil

from basketry._util.progress import Progress
from basketry._util.validation import check_whole
from basketry.engine.runtime.threads import available_cores
from basketry.errors import SettingError

#: A search may make one visit for this many bytes. A visit takes some tens of nanoseconds, so 4 GB allows seconds.
_BYTES_PER_VISIT = 64
#: However little memory a caller allows, the search may take as long as it could with this much.
_PATIENCE_BYTES = 4e9

#: Linux limits a container or a batch job through control groups. These are their files, and this process's groups.
_CGROUPS, _OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
#: The file with a group's memory limit, by the controller's name: none in version 2, and "memory" in version 1.
_MEMORY_LIMIT_FILES = {"": "memory.max", "memory": "memory.limit_in_bytes"}


@dataclass(frozen=True)
class Resources:
    """A caller's `max_memory`, `n_jobs` and `progress`, or the part of them that one step gets."""

    max_bytes: float
    n_threads: int
    progress: Progress = False
    max_visits: float = math.inf  # to patterns that are looked at and not stored, which cost time and no memory

    @classmethod
    def of(
        cls, max_memory: int | float | str | None = None, n_jobs: int | None = None, progress: Progress = False
    ) -> "Resources":
        max_bytes = memory_limit(max_memory)
        return cls(max_bytes, thread_count(n_jobs), progress, max(max_bytes, _PATIENCE_BYTES) / _BYTES_PER_VISIT)

    def within(self, n_bytes: float) -> "Resources":
        """For a step that may take no more than so much memory."""
        return replace(self, max_bytes=min(self.max_bytes, n_bytes))

    def for_trial(self, n_bytes: float) -> "Resources":
        """For an attempt that must also be quick."""
        return replace(self.within(n_bytes), max_visits=min(self.max_visits, n_bytes / _BYTES_PER_VISIT))

    def quiet(self) -> "Resources":
        return replace(self, progress=False)

    def for_half(self, half: int) -> "Resources":
        """For the first (0) or second (1) of two searches, which report their progress as one."""
        report = self.progress
        return replace(self, progress=lambda share: report((half + share) / 2)) if callable(report) else self


class OverBudget(Exception):
    """Some work would take more than its budget. Whoever set the budget turns this into advice."""


class Budget:
    """An amount of memory or of work, which threads spend together."""

    def __init__(self, limit: float = math.inf) -> None:
        self.limit, self.spent, self._lock = limit, 0.0, threading.Lock()

    @property
    def left(self) -> float:
        return self.limit - self.spent

    def spend(self, amount: float) -> None:
        """Raises `OverBudget` once the limit is passed."""
        with self._lock:
            spent = self.spent = self.spent + amount
        if not spent <= self.limit:  # A size too large for a float is NaN.
            raise OverBudget


def thread_count(n_jobs: int | None) -> int:
    """`n_jobs` as scikit-learn counts it, except that None means every core."""
    if n_jobs is None:
        return available_cores()
    if isinstance(n_jobs, int) and n_jobs < 0:
        return max(1, available_cores() + 1 + n_jobs)
    if n_jobs == 0:
        raise SettingError("n_jobs cannot be 0. Give a number of threads, -1 for every core, or -2 for all but one.")
    check_whole("n_jobs", n_jobs)
    return int(n_jobs)


def memory_limit(max_memory: int | float | str | None) -> float:
    """`max_memory` in bytes, from a number or a text such as "500 MB".

    The default is 4 GB, or half the memory of the machine or the container if that is less.
    """
    if max_memory is None:
        return _default_memory_limit()
    size = re.fullmatch(r"\s*(\d+\.?\d*(?:e\+?\d+)?)\s*(?:([kmgt])(i)?)?b?\s*", str(max_memory).lower())
    if size is None or float(size[1]) == 0:
        raise SettingError(f'max_memory must be a number of bytes or a size such as "2 GB", not {max_memory!r}.')
    return float(size[1]) * (1024 if size[3] else 1000) ** " kmgt".index(size[2] or " ")


@functools.cache
def _default_memory_limit() -> float:
    return min(4e9, min([psutil.virtual_memory().total, *_container_memory_limits()]) / 2)


def _container_memory_limits() -> Iterator[int]:
    """The limits of this process's control group and of those above it. psutil sees only the machine's memory."""
    with contextlib.suppress(OSError):
        for line in _OWN_CGROUPS.read_text().splitlines():
            _, controller, group = line.split(":", 2)
            if name := _MEMORY_LIMIT_FILES.get(controller):
                own = Path(group.lstrip("/"))
                for folder in (own, *own.parents):
                    with contextlib.suppress(OSError, ValueError):  # A group without a limit has no file, or "max".
                        yield int((_CGROUPS / controller / folder / name).read_text())
