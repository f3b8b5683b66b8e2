"""Finding the itemsets of a given value, or the most valuable, within a budget."""

import threading
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from basketry._util.progress import ProgressMeter
from basketry._util.resources import Budget, OverBudget, Resources
from basketry.engine.arrays.sets import Array
from basketry.engine.runtime.tasks import share_tasks
from basketry.engine.runtime.threads import in_threads
from basketry.engine.values.root import ValuedBaskets, build_root
from basketry.engine.values.tasks import BATCH_SETS, Searcher
from basketry.engine.values.workspace import Bases, Goal, ValuedSets

#: Below the value of any itemset.
ANY_VALUE = -(2**62)

#: A result is there three times at the peak: in batches, joined, and sorted.
_BYTES_PER_SET, _BYTES_PER_ITEM = 3 * 32, 3 * 4
#: Past this size a result is only counted, so that a refusal needs no memory. One that fits is then searched again.
_UNCOUNTED_BYTES = 256e6
#: A search may handle this many elements for each visit that it is allowed, and this many for each one of the baskets.
_WORK_PER_VISIT, _WORK_PER_ELEMENT = 256, 256
#: The threshold of a search for the best rises after each batch. Smaller ones would cost more in Python than they save.
_SMALLEST_BATCH = 256
#: The root of so many elements takes long enough for Ctrl-C to need another thread.
_QUICK_ROOT = 1 << 22


class OutOfTime(OverBudget):
    """The search has handled more elements than its limits allow."""


@dataclass(frozen=True)
class ValueSearch:
    """A search, apart from its least value. Values are whole numbers of a unit."""

    baskets: ValuedBaskets
    min_count: int
    min_len: int
    max_len: int

    def at_least(self, min_value: int, limits: Resources) -> ValuedSets:
        """Every itemset of that value, in no fixed order. Raises `OverBudget` past the limits."""
        goal, batches, memory = self._goal(min_value), list[ValuedSets](), Budget(limits.max_bytes)
        root = self._root(goal)

        def keep_while_small(batch: ValuedSets) -> None:
            memory.spend(_BYTES_PER_SET * batch.sets.size + _BYTES_PER_ITEM * len(batch.sets.codes))
            batches.append(batch)
            if memory.spent > _UNCOUNTED_BYTES:
                batches.clear()

        self._run(root, lambda: goal, BATCH_SETS, keep_while_small, limits)
        if memory.spent > _UNCOUNTED_BYTES:
            self._run(root, lambda: goal, BATCH_SETS, batches.append, limits)
        return ValuedSets.concat(batches)

    def highest_value_with(self, wanted: int, floor: int, limits: Resources) -> int:
        """The highest value, from `floor` up, that so many itemsets reach; or else `floor`.

        Once there are enough, only better ones are looked for. However many tie, they then cost nothing.
        """
        goal, best, lock = self._goal(floor), list[Array](), threading.Lock()
        n_held, memory = 0, Budget(limits.max_bytes)

        def raise_threshold(batch: ValuedSets) -> None:
            nonlocal goal, n_held
            with lock:
                best.append(batch.values)
                memory.spend(_BYTES_PER_SET * min(batch.sets.size, max(0, wanted - n_held)))
                n_held += batch.sets.size
                if n_held >= wanted + wanted // 8:
                    best[:], n_held = [np.partition(np.concatenate(best), -wanted)[-wanted:]], wanted
                    goal = self._goal(int(best[0][0]) + 1)

        batch_size = min(BATCH_SETS, max(_SMALLEST_BATCH, wanted // 2))
        self._run(self._root(goal), lambda: goal, batch_size, raise_threshold, limits)
        return int(np.partition(np.concatenate(best), -wanted)[-wanted]) if n_held >= wanted else floor

    def _goal(self, min_value: int) -> Goal:
        return Goal(min_value, self.min_count, self.min_len, self.max_len)

    def _root(self, goal: Goal) -> Bases:
        is_slow = len(self.baskets.values) > _QUICK_ROOT
        return in_threads(lambda goal: build_root(self.baskets, goal), [goal], 1, slow=is_slow)[0]

    def _run(
        self,
        root: Bases,
        goal: Callable[[], Goal],
        batch_size: int,
        keep: Callable[[ValuedSets], object],
        limits: Resources,
    ) -> None:
        work = Budget(_WORK_PER_VISIT * limits.max_visits + _WORK_PER_ELEMENT * len(self.baskets.values))

        def receive(_place: int, batch: ValuedSets, searcher: Searcher) -> None:
            try:
                work.spend(searcher.take_work())
            except OverBudget:
                raise OutOfTime from None
            if batch.sets.size:
                keep(batch)

        if n_columns := len(root.columns):
            with ProgressMeter(limits.progress, n_columns) as meter:
                owned = np.arange(n_columns)
                share_tasks(lambda: Searcher(root, goal, batch_size), owned, limits.n_threads, receive, meter.advance)
