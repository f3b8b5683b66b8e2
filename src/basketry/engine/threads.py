"""Running kernels side by side."""

import itertools
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

Part = TypeVar("Part")
Result = TypeVar("Result")


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_threads(
    work: Callable[[Part], Result],
    parts: Iterable[Part],
    n_threads: int,
    stopped: bytearray | None = None,
    *,
    slow: bool = False,
) -> list[Result]:
    """`work` on each part, with the results in order. The pool lasts one call, so no forked child inherits it.

    An error or Ctrl-C drops the parts not yet begun, and sets `stopped[0]`, which long parts should poll. The calling
    thread takes its share, unless one compiled call may be `slow`: Ctrl-C could not interrupt it there.
    """
    numbered, halt = list(enumerate(parts)), stopped or bytearray(1)
    waiting, results = iter(numbered), dict[int, Result]()

    def take_parts() -> None:
        try:
            for number, part in itertools.takewhile(lambda _: not halt[0], waiting):
                results[number] = work(part)
        except BaseException:
            halt[0] = 1
            raise

    n_helpers = min(n_threads, len(numbered)) - (not slow)
    pool = ThreadPoolExecutor(max(1, n_helpers))
    try:
        running = {pool.submit(take_parts) for _ in range(n_helpers)}
        if not slow:
            take_parts()
        while running:  # An untimed wait misses Ctrl-C on Windows, and where another thread gets the signal.
            done, running = wait(running, timeout=0.1)
            for future in done:
                future.result()
    except BaseException:
        halt[0] = 1
        raise
    finally:
        pool.shutdown(wait=False)  # What cannot poll, such as a compilation, ends by itself and unheeded.
    return [results[number] for number, _ in numbered]


def share_out(work: Callable[[Iterator[Part]], Result], parts: Iterable[Part], n_threads: int) -> list[Result]:
    """Call `work` once in each thread, with an iterator over the parts that no other thread has taken."""
    parts = list(parts)
    waiting, stopped = iter(parts), bytearray(1)
    queues = [itertools.takewhile(lambda _: not stopped[0], waiting) for _ in range(max(1, min(n_threads, len(parts))))]
    return in_threads(work, queues, n_threads, stopped)


def spans(size: int, step: int) -> list[tuple[int, int]]:
    """`range(size)` as (start, stop) pairs of near-equal length, each at most `step` long."""
    n_spans = max(1, -(-size // step))
    return list(itertools.pairwise(size * part // n_spans for part in range(n_spans + 1)))
