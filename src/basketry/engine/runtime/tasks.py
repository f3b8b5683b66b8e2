"""Sharing the tasks of a search among threads."""

import threading
import time
from collections.abc import Callable, Iterator
from typing import Any, Protocol, TypeVar

from numpy.typing import NDArray

from basketry.engine.runtime.threads import in_threads

#: Long enough to hide the tenth of a millisecond that a task costs, and short enough to keep threads level.
_TASK_SECONDS = 0.005
_FEWEST_TASKS_PER_THREAD = 4


class RunsTasks(Protocol):
    def run(self, owned: NDArray[Any]) -> Iterator[Any]:
        """Yield what a task finds, in batches. A batch, empty or not, comes every few tens of milliseconds."""


Searcher = TypeVar("Searcher", bound=RunsTasks)


def share_tasks(
    make_searcher: Callable[[], Searcher],
    owned: NDArray[Any],
    n_threads: int,
    receive: Callable[[int, Any, Searcher], object],
    advance: Callable[[int], None],
) -> list[Searcher]:
    """Share the items `owned` among threads. A thread takes more at once after a quick task, fewer after a slow one.

    `receive` gets each batch with its task's place in `owned`, and `advance` the number of items just finished.
    An error in either, or Ctrl-C, stops every thread at its next batch. Returns each thread's searcher.
    """
    n_threads = max(1, min(n_threads, len(owned)))
    n_taken, lock, stopped = 0, threading.Lock(), bytearray(1)
    longest = len(owned) // (_FEWEST_TASKS_PER_THREAD * n_threads) + 1

    def work(_thread: int) -> Searcher:
        nonlocal n_taken
        searcher, length = make_searcher(), longest // 8 + 1
        while True:
            with lock:
                place, n_taken = n_taken, n_taken + length
            task, began = owned[place : place + length], time.perf_counter()
            if not len(task):
                return searcher
            for batch in searcher.run(task):
                if stopped[0]:
                    return searcher
                receive(place, batch, searcher)
                advance(0)
            advance(len(task))
            is_quick = time.perf_counter() - began < _TASK_SECONDS
            length = min(longest, 2 * length) if is_quick else max(1, length // 2)

    return in_threads(work, range(n_threads), n_threads, stopped)
