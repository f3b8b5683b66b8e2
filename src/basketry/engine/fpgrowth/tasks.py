"""The task interface: given a root and the items that it owns, a task finds the itemsets whose rarest item
is one of those. Threads and Spark are two ways to hand tasks out.
"""

from collections.abc import Callable, Iterator

import numpy as np

from basketry.engine.arrays.hashing import index_rows
from basketry.engine.arrays.sets import Array, Sets
from basketry.engine.fpgrowth.entries import Entries
from basketry.engine.fpgrowth.masks import MAX_MASK_ITEMS
from basketry.engine.fpgrowth.search import DONE, OUTPUT_FULL, STACKS_FULL, search
from basketry.engine.fpgrowth.workspace import (
    CLOSED_CANDIDATES,
    MASKS,
    MAXIMAL,
    PROGRESS,
    TREE,
    Goal,
    Output,
    Root,
    Scratch,
    Stacks,
)
from basketry.engine.runtime.tasks import share_tasks

#: The most entries in a batch.
BATCH_ENTRIES = 1 << 15
_BATCH_ELEMENTS = 16 * BATCH_ENTRIES
#: The stacks start this much longer than the root's items, and grow when the search asks.
_FIRST_STACK_SIZE = 1 << 15


class Searcher:
    """Runs tasks one after another, for one thread."""

    def __init__(self, root: Root, goal: Goal) -> None:
        n_items = len(root.tallies)
        self._root, self._goal = root, Goal(*map(int, goal))
        self._stacks = Stacks.allocate(n_items + _FIRST_STACK_SIZE)
        self._stacks.lists.items[:n_items], self._stacks.lists.tallies[:n_items] = np.arange(n_items), root.tallies
        self._scratch = Scratch.allocate(n_items)
        frame = self._scratch.frames[0]
        frame["form"] = TREE if n_items > MAX_MASK_ITEMS else MASKS
        frame["n_items"] = frame["end"] = n_items
        self._state = np.zeros(1, PROGRESS)
        self._output = self._make_output(
            np.zeros(n_items + 1, np.int64), Entries.allocate(BATCH_ENTRIES, _BATCH_ELEMENTS + n_items)
        )

    def run(self, owned: Array) -> Iterator[Entries]:
        """Yield a task's entries in batches. A batch, empty or not, comes every few tens of milliseconds."""
        owned, progress, status = np.require(owned, np.int64, ["C", "W"]), self._state[0], None
        progress["depth"] = progress["n_begun"] = 0
        while status != DONE:
            first_new = progress["n_found"]
            status = search(self._root, owned, self._goal, self._stacks, self._scratch, self._output, self._state)
            batch = self._output.entries.slice(first_new, progress["n_found"])
            yield Entries(
                Sets(batch.sets.offsets, batch.sets.codes.copy()), batch.core_lengths.copy(), batch.tallies.copy()
            )
            # The output is emptied for the next batch, unless the search prunes by earlier entries: a search for
            # closed candidates keeps them for all its tasks, and a maximal one until its task ends.
            if self._goal.purpose != CLOSED_CANDIDATES and (self._goal.purpose != MAXIMAL or status == DONE):
                progress["n_found"] = 0
            elif status == OUTPUT_FULL:
                self._grow_output(progress["n_found"])
            if status == STACKS_FULL:
                self._stacks = self._stacks.grown(
                    2 * progress["capacity_needed"], self._scratch.frames[progress["depth"]]
                )

    def n_counted(self) -> int:
        """How many itemsets the tasks of a COUNT search have found so far. Python's integers keep it exact."""
        by_perfect = self._output.by_perfect
        return sum(int(by_perfect[n_perfect]) << int(n_perfect) for n_perfect in np.flatnonzero(by_perfect))

    def _make_output(self, by_perfect: Array, entries: Entries) -> Output:
        slots = np.zeros(2 * entries.size * (self._goal.purpose == CLOSED_CANDIDATES), np.uint32)
        return Output(by_perfect, entries, slots, np.empty(entries.size, np.uint64))

    def _grow_output(self, n_found: int) -> None:
        old = self._output
        kept = old.entries.slice(0, n_found)
        n_elements = 2 * len(kept.sets.codes) + _BATCH_ELEMENTS + len(self._root.tallies)
        larger = Entries.allocate(2 * n_found + BATCH_ENTRIES, n_elements)
        self._output = self._make_output(old.by_perfect, larger)
        for new, values in zip((*larger.sets, *larger[1:]), (*kept.sets, *kept[1:]), strict=True):
            new[: len(values)] = values
        self._output.signatures[:n_found] = old.signatures[:n_found]
        if self._goal.purpose == CLOSED_CANDIDATES:
            index_rows(self._output.slots, kept.tallies)


def run_tasks(
    root: Root,
    goal: Goal,
    owned: Array,
    n_threads: int,
    receive: Callable[[int, Entries, Searcher], object],
    advance: Callable[[int], None],
) -> list[Searcher]:
    """`share_tasks` for the search for itemsets."""
    return share_tasks(lambda: Searcher(root, goal), owned, n_threads, receive, advance)
