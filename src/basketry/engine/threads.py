"""Running kernels side by side."""

import itertools
import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Part = TypeVar("Part")
Result = TypeVar("Result")


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_threads(work: Callable[[Part], Result], parts: Iterable[Part], n_threads: int) -> list[Result]:
    """`work` on each part, with the results in order. An error or Ctrl-C drops the parts not yet begun.

    The pool lasts for one call, so that a forked child inherits none.
    """
    parts = list(parts)
    if n_threads == 1 or len(parts) < 2:
        return [work(part) for part in parts]
    pool = ThreadPoolExecutor(min(n_threads, len(parts)))
    try:
        return list(pool.map(work, parts))
    finally:
        pool.shutdown(cancel_futures=True)


def spans(size: int, step: int) -> list[tuple[int, int]]:
    """`range(size)` as (start, stop) pairs of near-equal length, each at most `step` long."""
    n_spans = max(1, -(-size // step))
    return list(itertools.pairwise(size * part // n_spans for part in range(n_spans + 1)))
