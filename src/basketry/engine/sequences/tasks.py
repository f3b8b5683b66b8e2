"""The task interface: given a root and the items that it owns, a task finds the sequences whose first extension is one
of those. Threads and Spark are two ways to hand tasks out.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from basketry.engine.arrays.sets import Array
from basketry.engine.sequences.root import Root
from basketry.engine.sequences.search import DONE, STACKS_FULL, search
from basketry.engine.sequences.workspace import PROGRESS, RARE, Batch, Goal, Scratch, Stacks

_BATCH_SEQUENCES = 1 << 15
_BATCH_ELEMENTS = 8 * _BATCH_SEQUENCES
_FIRST_VALUES, _FIRST_FRAMES = 1 << 16, 64
#: The commonest items have by far the largest branches, so they are dealt out over this many runs of `owned`.
_N_HANDS = 64


class Effort(NamedTuple):
    """What a searcher has done."""

    n_visited: float  # sequences looked at, whether listed or not
    n_listed: float
    n_items_listed: float
    work: float  # words and elements handled, each in about a nanosecond


class Searcher:
    """Runs tasks one after another, for one thread. `counts` has the count of each rank."""

    def __init__(self, root: Root, counts: Array, goal: Goal) -> None:
        self._root, self._counts, self._goal = root, counts, goal
        self._stacks = Stacks.allocate(_FIRST_VALUES + 2 * len(counts), _FIRST_FRAMES)
        self._scratch = Scratch.allocate(len(counts), root.steps.size)
        self._output = Batch.allocate(_BATCH_SEQUENCES, _BATCH_ELEMENTS)
        self._state = np.zeros(1, PROGRESS)

    def run(self, owned: Array) -> Iterator[Batch]:
        """Yield a task's sequences in batches. A batch, empty or not, comes every few tens of milliseconds."""
        progress, status = self._state[0], None
        self._begin(owned)
        while status != DONE:
            progress["n_found"] = 0
            status = search(self._root, self._goal, self._stacks, self._scratch, self._output, self._state)
            yield self._output.copy_first(progress["n_found"])
            if status == STACKS_FULL:
                self._stacks = self._stacks.grown(progress["capacity_needed"], progress["depth"])
                self._output = Batch.allocate(_BATCH_SEQUENCES, _BATCH_ELEMENTS + len(self._stacks.frames))

    def walk_at_random(self, seed: int) -> None:
        """From now on, a task follows one random path, and its effort estimates that of the whole task."""
        self._state[0]["random"] = 2 * seed + 1

    def take_effort(self) -> Effort:
        """The effort since this was last called."""
        progress = self._state[0]
        effort = Effort(*(float(progress[name]) for name in Effort._fields))
        for name in Effort._fields:
            progress[name] = 0
        return effort

    def _begin(self, owned: Array) -> None:
        """Make the owned items the extensions of the first frame, whose prefix is empty."""
        values, frame = self._stacks.values, self._stacks.frames[0]
        values[0 : 2 * len(owned) : 2], values[1 : 2 * len(owned) : 2] = 2 * owned, self._counts[owned]
        frame["next"], frame["end"], frame["weight"] = 0, 2 * len(owned), 1
        frame["following"] = RARE | np.uint64(2 ** len(self._root.after) - 1)
        self._state[0]["depth"] = 0


def dealt_out(n_items: int) -> Array:
    """Every rank, in an order in which runs of neighbours make tasks of like size."""
    return np.argsort(np.arange(n_items) % _N_HANDS, kind="stable")
