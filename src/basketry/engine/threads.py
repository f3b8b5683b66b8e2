"""Running kernels side by side."""

import itertools
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import TypeVar

Part = TypeVar("Part")
Result = TypeVar("Result")


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_threads(
    work: Callable[[Part], Result], parts: Iterable[Part], n_threads: int, stopped: bytearray | None = None
) -> list[Result]:
    """`work` on each part, with the results in order. The pool lasts one call, so no forked child inherits it.

    An error or Ctrl-C drops the parts not yet begun, and sets `stopped[0]`, which long parts should poll.
    The calling thread then only waits, because Ctrl-C cannot interrupt compiled code.
    """
    parts = list(parts)
    if stopped is None and (n_threads == 1 or len(parts) < 2):
        return [work(part) for part in parts]
    pool = ThreadPoolExecutor(n_threads)
    try:
        futures = [pool.submit(work, part) for part in parts]
        running = set(futures)
        while running:  # An untimed wait misses Ctrl-C on Windows, and where another thread gets the signal.
            done, running = wait(running, timeout=0.1, return_when=FIRST_EXCEPTION)
            for future in done:
                future.result()
        return [future.result() for future in futures]
    finally:
        if stopped is not None:
            stopped[0] = 1
        # Ctrl-C does not wait for a part that cannot poll, such as a compilation. It ends by itself, unheeded.
        pool.shutdown(wait=not isinstance(sys.exception(), KeyboardInterrupt), cancel_futures=True)


def share_out(work: Callable[[Iterator[Part]], Result], parts: Iterable[Part], n_threads: int) -> list[Result]:
    """Call `work` once in each thread, with an iterator over the parts that no other thread has taken."""
    parts = list(parts)
    waiting, stopped = iter(parts), bytearray(1)
    if n_threads == 1 or len(parts) < 2:
        return [work(waiting)]
    queues = [itertools.takewhile(lambda _: not stopped[0], waiting) for _ in parts[:n_threads]]
    return in_threads(work, queues, n_threads, stopped)


def spans(size: int, step: int) -> list[tuple[int, int]]:
    """`range(size)` as (start, stop) pairs of near-equal length, each at most `step` long."""
    n_spans = max(1, -(-size // step))
    return list(itertools.pairwise(size * part // n_spans for part in range(n_spans + 1)))
