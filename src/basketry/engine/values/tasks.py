"""The task interface: given a root and the columns that it owns, a task finds the itemsets that end in one of those."""

from collections.abc import Callable, Iterator

import numpy as np

from basketry.engine.arrays.sets import Array
from basketry.engine.values.search import DONE, STACKS_FULL, search
from basketry.engine.values.workspace import FRAME, PROGRESS, Bases, Draft, Goal, Path, ValuedSets

BATCH_SETS = 1 << 15
_ELEMENTS_PER_SET = 8
_FIRST_STACK_SIZE = 1 << 14


class Searcher:
    """Runs tasks one after another, for one thread. It asks for the goal before each batch, so `min_value` may rise."""

    def __init__(self, root: Bases, goal: Callable[[], Goal], batch_size: int = BATCH_SETS) -> None:
        n_columns = len(root.columns)
        self._root, self._goal = root, goal
        self._stacks = Bases.allocate(_FIRST_STACK_SIZE, _FIRST_STACK_SIZE, _FIRST_STACK_SIZE)
        self._draft = Draft.allocate(len(root.codes), len(root.rows), n_columns)
        self._path = Path(np.zeros(n_columns + 2, FRAME), *np.empty((2, n_columns + 1), np.uint32))
        self._output = ValuedSets.allocate(batch_size, _ELEMENTS_PER_SET * batch_size + n_columns + 1)
        self._state = np.zeros(1, PROGRESS)

    def run(self, owned: Array) -> Iterator[ValuedSets]:
        """Yield a task's itemsets in batches. A batch, empty or not, comes every few tens of milliseconds."""
        owned, progress, status = np.require(owned, np.int64, ["C", "W"]), self._state[0], None
        progress["depth"] = progress["n_begun"] = 0
        while status != DONE:
            progress["n_found"], goal = 0, Goal(*map(int, self._goal()))
            status = search(self._root, owned, goal, self._stacks, self._draft, self._path, self._output, self._state)
            yield self._output.copy_first(progress["n_found"])
            if status == STACKS_FULL:
                self._grow_stacks()

    def take_work(self) -> int:
        """The elements handled since this was last called."""
        progress = self._state[0]
        work, progress["work"] = int(progress["work"]), 0
        return work

    def _grow_stacks(self) -> None:
        """Make room for twice the frames' bases and the draft."""
        progress, old = self._state[0], self._stacks
        ends = self._path.frames[progress["depth"]][["end_element", "end_row", "end_column"]].item()
        needs = progress[["n_elements", "n_rows", "n_items"]].item()
        sizes = (len(old.codes), len(old.rows), len(old.columns))
        self._stacks = Bases.allocate(
            *map(max, sizes, (2 * (end + need) for end, need in zip(ends, needs, strict=True)))
        )
        for new, kept, end in zip(self._stacks, old, (ends[0], ends[0], *ends), strict=True):
            new[:end] = kept[:end]
