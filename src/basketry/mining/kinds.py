"""The four kinds of itemsets. Tasks prune by what they have seen; the filters here settle what is left."""

import contextlib
import dataclasses

import numpy as np

from basketry.baskets import Baskets
from basketry.engine.expansion import Listing, Selection
from basketry.engine.found import Entries
from basketry.engine.lattice import MISSING, distinct_sets, link_subsets, without_entries
from basketry.engine.sets import Sets
from basketry.engine.supersets import closed_entries
from basketry.engine.tallies import has_shorter_twin
from basketry.engine.trie import Matcher
from basketry.engine.workspace import CLOSED, GENERATORS, MAXIMAL, NO_LIMIT
from basketry.mining.job import Effort, Job, OverBudget, Scope, list_frequent
from basketry.ordering import sort_order

KINDS = ("all", "closed", "maximal", "generators")

#: Candidates take this many times their own size while they are searched for and filtered.
_WORKING_FACTOR = 4
#: A length limit is tried by listing everything one item longer, if that takes no more than this.
_SHORTCUT_BYTES = 32e6


@dataclasses.dataclass(frozen=True)
class Finder:
    baskets: Baskets
    min_count: int
    scope: Scope
    effort: Effort
    budget: float

    def find(self, kind: str, selection: Selection) -> Listing:
        if kind == "all":
            return self._frequent(selection, self.budget)
        if kind == "generators":
            listing = self._generators(selection.max_len)
        elif selection.max_len < NO_LIMIT:
            listing = self._short(kind, selection.max_len)
        else:
            listing = self._closed() if kind == "closed" else self._maximal()
        return listing.where(_is_selected(listing, selection))

    def highest_count_with_maximal(self, wanted: int, selection: Selection) -> int | None:
        """The highest threshold, from `min_count` up, at which `wanted` selected itemsets are maximal.

        That number can fall as the threshold does. A closed set is maximal at the thresholds above the
        count of its commonest superset, up to its own count.
        """
        closed = self._closed()
        selected = closed.where(_is_selected(closed, selection))
        enters, leaves = np.sort(selected.counts), np.sort(self._best_superset(selected, closed))
        n_maximal = np.searchsorted(leaves, enters) - np.searchsorted(enters, enters)
        return int(enters[n_maximal >= wanted].max(initial=0)) or None

    def _frequent(self, selection: Selection, budget: float) -> Listing:
        return list_frequent(self.baskets, self.min_count, self.scope, selection, self.effort, budget)

    def _candidates(self, purpose: int) -> tuple[Job, list[Entries]]:
        job = Job(self.baskets, self.min_count, purpose, self.scope, self.effort)
        return job, job.collect(
            lambda batch: batch.size and _WORKING_FACTOR * batch.nbytes, self.budget, Selection()
        ) or []

    def _closed(self) -> Listing:
        job, batches = self._candidates(CLOSED)
        return job.expand(closed_entries(batches, job.n_items, self.effort.n_threads), Selection())

    def _maximal(self) -> Listing:
        if self.min_count == 1:  # Every basket is frequent, so the maximal sets are among them.
            baskets = self.baskets.holding(self.scope.given)
            sets, rows = distinct_sets(baskets.sets.ascending())
            candidates = Listing(sets, np.bincount(rows, baskets.weights, sets.size).astype(np.int64))
            candidates = candidates.take(sort_order(-candidates.counts, [sets]))
        else:
            job, batches = self._candidates(MAXIMAL)
            candidates = job.expand([batch.whole() for batch in batches], Selection())
        return candidates.where(self._best_superset(candidates, candidates) == 0)

    def _short(self, kind: str, max_len: int) -> Listing:
        """Short closed or maximal sets. Where they are few, the long ones need not be searched for."""
        with contextlib.suppress(OverBudget):
            listing = self._frequent(Selection(0, max_len + 1), min(self.budget, _SHORTCUT_BYTES))
            short = listing.where(listing.sets.lengths() <= max_len)
            best = self._best_superset(short, listing)
            return short.where(best < (short.counts if kind == "closed" else 1))
        return self._closed() if kind == "closed" else self._maximal()

    def _generators(self, max_len: int) -> Listing:
        """A generator is a core, and each of its subsets with one item less is a commoner core."""
        job = Job(self.baskets, self.min_count, GENERATORS, self.scope, self.effort)
        selection = Selection(0, max_len, max_perfect=0)
        batches = job.collect_selected(selection, self.budget / 2)
        tallies = np.concatenate([np.empty(0, np.uint64), *(batch.tallies for batch in batches)])
        cores = job.expand(batches, selection)
        lengths = cores.sets.lengths()
        # A shorter core that is in the very same baskets has the same tally, which clears most cores at once.
        in_doubt = has_shorter_twin(tallies, lengths) | (lengths == 1) | bool(len(self.scope.given))
        kept, doubtful = ~in_doubt, cores.where(in_doubt)
        kept[in_doubt] = self._rarest_subsets(cores, doubtful.sets.widened()) > doubtful.counts
        return cores.where(kept)

    def _rarest_subsets(self, cores: Listing, sets: Sets) -> np.ndarray:
        """For each set, the least count among its subsets with one item less, or 0 if one of them is no core."""
        links = link_subsets(cores.sets.widened(), self.effort.n_threads, of=sets)
        counts = np.concatenate([cores.counts, [len(self.baskets), 0]])[np.minimum(links, cores.sets.size + 1)]
        if len(self.scope.given):
            outside = np.flatnonzero(np.isin(sets.codes, self.scope.given) & (links == MISSING))
            matcher = Matcher(without_entries(sets, outside), len(self.baskets.catalogue))
            counts[outside] = matcher.count(self.baskets.sets, self.baskets.weights, self.effort.n_threads)
        return np.minimum.reduceat(counts, sets.offsets[:-1])

    def _best_superset(self, listing: Listing, among: Listing) -> np.ndarray:
        matcher = Matcher(listing.sets.widened(), len(self.baskets.catalogue))
        return matcher.heaviest_superset(among.sets.widened(), among.counts, self.effort.n_threads)


def _is_selected(listing: Listing, selection: Selection) -> np.ndarray:
    lengths = listing.sets.lengths()
    return (selection.min_len <= lengths) & (lengths <= selection.max_len)
