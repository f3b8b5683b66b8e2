"""One search of some baskets at one threshold: its root, its tasks, and its budget of memory."""

import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from basketry._util.progress import ProgressMeter
from basketry._util.resources import Budget, OverBudget, Resources
from basketry.data.basket_data import BasketData, holding
from basketry.engine.arrays.sets import Array, Sets
from basketry.engine.fpgrowth.entries import Entries
from basketry.engine.fpgrowth.expansion import CountedSets, Selection, expand, listing_size
from basketry.engine.fpgrowth.root import build_root, frequent_items
from basketry.engine.fpgrowth.search import POSITION_BITS
from basketry.engine.fpgrowth.tallies import COUNT_MASK, with_fingerprints
from basketry.engine.fpgrowth.tasks import Searcher, run_tasks
from basketry.engine.fpgrowth.workspace import ALL, CLOSED, CLOSED_CANDIDATES, COUNT, NO_LIMIT, Goal
from basketry.errors import SettingError

#: Until a listing is known to fit, its entries may take this share of its budget. Past that they are only measured, and
#: the search is run again, so that a refusal comes before the memory is taken.
_SHARE_HELD_ON_TRUST = 1 / 16


def listing_bytes(n_sets: float, n_items: float) -> float:
    """The size of itemsets as a table: an offset, a count and a support for each, and a code for each item."""
    return 24 * n_sets + 4 * n_items


@dataclass(frozen=True)
class ItemConstraints:
    """The part of the search space that is wanted. Arrays of flags are by item code."""

    given: Array = field(default_factory=lambda: np.empty(0, np.uint32))  # codes that every itemset holds
    anchors: Array | None = None  # flags: an itemset holds at least one of these items; None for any
    free: Array | None = None  # flags: it may hold any number of these; None for all
    max_others: int = NO_LIMIT  # the most items that it may hold that are anchors and not free


class TalliedPaths(NamedTuple):
    """Baskets as a search takes them. The engine's `tallies` module says what a tally is."""

    paths: Sets
    tallies: Array  # uint64, by path
    item_tallies: Array  # uint64, by code; 0 for an item that the search is to leave out

    @classmethod
    def of(cls, baskets: BasketData, given: Array) -> "TalliedPaths":
        """The baskets that hold all the given items, which are themselves left out."""
        baskets = holding(baskets, given)
        item_tallies = baskets.item_counts.copy()
        item_tallies[given] = 0
        return cls(baskets.sets, baskets.weights.view(np.uint64), item_tallies.view(np.uint64))

    def with_fingerprints(self) -> "TalliedPaths":
        tallies = with_fingerprints(self.tallies)
        totals = self.paths.item_totals(tallies.view(np.int64), len(self.item_tallies)).view(np.uint64)
        return TalliedPaths(self.paths, tallies, totals * (self.item_tallies > 0))

    def ranked(self, min_count: int) -> Array:
        """The codes of the frequent items, commonest first."""
        return frequent_items((self.item_tallies & COUNT_MASK).view(np.int64), min_count)


class Search:
    """The tree of some baskets at one threshold, and the ways to search it. `purpose` is one of the engine's."""

    def __init__(
        self, source: TalliedPaths, min_count: int, purpose: int, constraints: ItemConstraints, resources: Resources
    ) -> None:
        self._constraints, self.resources = constraints, resources
        paths, tallies, item_tallies = source
        self._total = tallies.sum(keepdims=True)
        ranked = source.ranked(min_count)
        if len(ranked) >= 1 << POSITION_BITS:
            raise SettingError(
                f"{len(ranked):,} items are frequent; the limit is {2**POSITION_BITS - 1:,}. Raise the threshold."
            )
        # A task finds the itemsets that end in its items. With the anchors ranked last, only they need tasks.
        anchor = np.ones(len(ranked), bool) if constraints.anchors is None else constraints.anchors[ranked]
        free = np.ones(len(ranked), bool) if constraints.free is None else constraints.free[ranked]
        groups = [ranked[free & ~anchor], ranked[free & anchor], ranked[~free & anchor]]
        self._ranked = np.concatenate(groups)
        self._goal = Goal(purpose, min(min_count, 2**62), NO_LIMIT, int(free.sum()), constraints.max_others)
        self._root = build_root(paths, tallies, self._ranked, item_tallies, resources.n_threads)
        # Rarest first: supersets then come before their subsets, and in dense data the heavy tasks come early.
        self._owned = np.arange(len(groups[0]), len(self._ranked))[::-1]

    @property
    def n_given(self) -> int:
        return len(self._constraints.given)

    def count(self, check: Callable[[int], None] | None = None) -> int:
        """How many itemsets a COUNT search has. `check` sees a lower bound now and then, and may raise."""
        searchers = self._run(self._goal, lambda _task, _batch, searcher: check and check(searcher.n_counted()))
        return sum(searcher.n_counted() for searcher in searchers)

    def collect_selected(self, selection: Selection, max_bytes: float) -> list[Entries]:
        """The entries that hold selected itemsets. Raises `OverBudget` if a listing of those would pass `max_bytes`."""
        listed, held = Budget(max_bytes), Budget()
        most_held = max_bytes * _SHARE_HELD_ON_TRUST

        def listed_bytes(batch: Entries) -> float:
            return listing_bytes(*listing_size(batch, self.n_given, selection))

        def measure(batch: Entries) -> Entries | None:
            listed.spend(n_bytes := listed_bytes(batch))
            if not n_bytes or held.spent > most_held:
                return None
            held.spend(batch.nbytes)
            return batch

        batches = self.collect(measure, selection)
        if held.spent <= most_held:
            return batches
        batches.clear()
        return self.collect(lambda batch: batch if listed_bytes(batch) else None, selection)

    def collect(self, keep: Callable[[Entries], Entries | None], selection: Selection) -> list[Entries]:
        """The search's entries, in an order that does not depend on the threads.

        `keep` is called in those threads with each batch. It returns the entries to keep, if any, and may raise.
        """
        by_task: dict[int, list[Entries]] = {}

        def receive(task: int, batch: Entries, _searcher: object = None) -> None:
            if batch.size and (kept := keep(batch)) is not None and kept.size:
                by_task.setdefault(task, []).append(kept)

        # The given items alone are an itemset too. No task finds it, since its core is empty.
        if self.n_given and self._lists_given_alone():
            nothing = Sets(np.zeros(2, np.int64), np.empty(0, np.uint32))
            receive(-1, Entries(nothing, np.zeros(1, np.uint32), self._total))
        if selection.max_len > self.n_given:
            lengths = {"min_len": selection.min_len - self.n_given, "max_len": selection.max_len - self.n_given}
            self._run(self._goal._replace(**lengths), receive)
        return [batch for task in sorted(by_task) for batch in by_task[task]]

    def expand(self, batches: list[Entries], selection: Selection) -> CountedSets:
        """The selected itemsets of some entries, written out in item codes with the given items added."""
        return expand(batches, self._ranked, self._constraints.given, selection, self.resources.n_threads)

    def _lists_given_alone(self) -> bool:
        """Whether the given items are frequent, and not ruled out by an item that is in all their baskets."""
        total = self._total[0]
        is_unclosed = self._goal.purpose in (CLOSED, CLOSED_CANDIDATES) and total in self._root.tallies
        return self._constraints.anchors is None and total & COUNT_MASK >= self._goal.min_count and not is_unclosed

    def _run(self, goal: Goal, receive: Callable[[int, Entries, Searcher], object]) -> list[Searcher]:
        with ProgressMeter(self.resources.progress, len(self._owned)) as meter:
            try:
                return run_tasks(self._root, goal, self._owned, self.resources.n_threads, receive, meter.advance)
            except OverBudget as overflow:
                # An error from a thread is in a cycle with its frames, which would keep the search's memory from the
                # next attempt until Python collects cycles.
                traceback.clear_frames(overflow.__traceback__)
                raise


def count_frequent(
    baskets: BasketData, min_count: int, resources: Resources, check: Callable[[int], None] | None = None
) -> int:
    """The number of frequent itemsets. `check` is as for `Search.count`."""
    everything = ItemConstraints()
    return Search(TalliedPaths.of(baskets, everything.given), min_count, COUNT, everything, resources).count(check)


def list_frequent(
    baskets: BasketData,
    min_count: int,
    constraints: ItemConstraints,
    selection: Selection,
    resources: Resources,
) -> CountedSets:
    """Every selected frequent itemset. Raises `OverBudget` if they would pass the memory as a table."""
    search = Search(TalliedPaths.of(baskets, constraints.given), min_count, ALL, constraints, resources)
    return search.expand(search.collect_selected(selection, resources.max_bytes), selection)
