"""The four kinds of itemsets: all, closed, maximal and generators.

With up to 64 frequent items, the engine gives exactly the closed sets. Otherwise a thread can prune only by what it has
found itself, so the engine gives candidates, and they are filtered here.
"""

import contextlib
import dataclasses
import typing

import numpy as np

from basketry._util.resources import Budget, OverBudget, Resources
from basketry._util.sorting import sort_order
from basketry.data.basket_data import BasketData, holding
from basketry.engine.arrays.lattice import MISSING, distinct_sets, link_subsets, without_elements
from basketry.engine.arrays.sets import Sets
from basketry.engine.fpgrowth.entries import Entries
from basketry.engine.fpgrowth.expansion import CountedSets, Selection
from basketry.engine.fpgrowth.generators import HAS_SUBSET, UNDECIDED, judge_cores
from basketry.engine.fpgrowth.masks import MAX_MASK_ITEMS
from basketry.engine.fpgrowth.supersets import closed_entries
from basketry.engine.fpgrowth.workspace import CLOSED, CLOSED_CANDIDATES, GENERATORS, MAXIMAL, NO_LIMIT
from basketry.engine.match.matcher import Matcher
from basketry.mining.search import (
    ItemConstraints,
    Search,
    TalliedPaths,
    list_frequent,
    listing_bytes,
)
from basketry.patterns.metadata import Kind

KINDS = typing.get_args(Kind)

#: Candidates take this many times their own size while they are searched for and filtered.
_WORKING_FACTOR = 5
#: Where a basket holds this many of the 64 commonest items on average, their closed sets get a search of their own.
#: In sparse data they form few itemsets, which do not repay a second pass over the baskets.
_DENSE_ITEMS_PER_BASKET = 8
#: Closed or maximal sets up to a length are picked from all itemsets up to one item longer, if those fit in this.
_SHORTCUT_BYTES = 32e6


@dataclasses.dataclass(frozen=True)
class KindSearch:
    """The search for itemsets of any kind at one threshold. It raises `OverBudget` past the memory that it is given."""

    baskets: BasketData
    min_count: int
    constraints: ItemConstraints
    resources: Resources

    def find(self, kind: str, selection: Selection) -> CountedSets:
        if kind == "all":
            return self._frequent(selection, self.resources.max_bytes)
        if kind == "generators":
            listing = self._generators(selection.max_len)
        elif selection.max_len < NO_LIMIT:
            listing = self._closed_or_maximal_up_to(kind, selection)
        else:
            listing = self._closed(selection) if kind == "closed" else self._maximal()
        return listing.where(_is_selected(listing, selection))

    def highest_count_with_maximal(self, wanted: int, selection: Selection) -> int | None:
        """The highest threshold, from `min_count` up, at which `wanted` selected itemsets are maximal.

        That number can fall as the threshold does. A closed set is maximal at the thresholds above the
        count of its commonest superset, up to its own count.
        """
        closed = self._closed(Selection())
        selected = closed.where(_is_selected(closed, selection))
        own, of_supersets = np.sort(selected.counts), np.sort(self._best_superset_count(selected, closed))
        # At each of the sets' own counts: those with no frequent superset, less those that are not frequent themselves.
        n_maximal = np.searchsorted(of_supersets, own) - np.searchsorted(own, own)
        return int(own[n_maximal >= wanted].max(initial=0)) or None

    def _frequent(self, selection: Selection, max_bytes: float) -> CountedSets:
        return list_frequent(
            self.baskets, self.min_count, self.constraints, selection, self.resources.within(max_bytes)
        )

    def _paths(self) -> TalliedPaths:
        return TalliedPaths.of(self.baskets, self.constraints.given)

    def _search(self, source: TalliedPaths, purpose: int) -> Search:
        return Search(source, self.min_count, purpose, self.constraints, self.resources)

    def _closed(self, selection: Selection) -> CountedSets:
        source, budget = self._paths(), Budget(self.resources.max_bytes)
        ranked = source.ranked(self.min_count)
        if len(ranked) <= MAX_MASK_ITEMS:
            search = self._search(source, CLOSED)
            return search.expand(_closed_on_masks(search, selection, budget), selection)
        common = ranked[:MAX_MASK_ITEMS]
        if source.item_tallies[common].sum() >= _DENSE_ITEMS_PER_BASKET * source.tallies.sum():
            of_common, search = self._split_closed(source.with_fingerprints(), common, selection, budget)
        else:
            of_common, search = [], self._search(source.with_fingerprints(), CLOSED_CANDIDATES)
        batches = closed_entries(_candidates(search, budget), of_common, len(ranked), self.resources.n_threads)
        return search.expand(batches, selection)

    def _split_closed(
        self, source: TalliedPaths, common: np.ndarray, selection: Selection, budget: Budget
    ) -> tuple[list[Entries], Search]:
        """The sets that are closed among the common items, and a search for the candidates that hold a rarer one.

        The masks go first because they are much the quicker, so that a threshold that is far too low is refused soon.
        """
        is_rare = np.ones(len(source.item_tallies), bool)
        is_rare[common] = False
        without_rare = source._replace(item_tallies=source.item_tallies * ~is_rare)
        on_masks = Search(without_rare, self.min_count, CLOSED, self.constraints, self.resources.for_half(0))
        of_common = _closed_on_masks(on_masks, selection, budget)
        with_rare = dataclasses.replace(self.constraints, anchors=is_rare)
        return of_common, Search(source, self.min_count, CLOSED_CANDIDATES, with_rare, self.resources.for_half(1))

    def _maximal(self) -> CountedSets:
        if self.min_count == 1:  # Every basket is frequent, so the maximal sets are among them.
            baskets = holding(self.baskets, self.constraints.given)
            sets, rows = distinct_sets(baskets.sets.ascending())
            candidates = CountedSets(sets, np.bincount(rows, baskets.weights, sets.size).astype(np.int64))
            candidates = candidates.take(sort_order(-candidates.counts, [sets]))
        else:
            search = self._search(self._paths(), MAXIMAL)
            batches = _candidates(search, Budget(self.resources.max_bytes))
            candidates = search.expand([batch.whole() for batch in batches], Selection())
        return candidates.where(self._best_superset_count(candidates, candidates) == 0)

    def _closed_or_maximal_up_to(self, kind: str, selection: Selection) -> CountedSets:
        """Closed or maximal sets, at least the selected ones. Supersets of one more item are enough to judge by."""
        max_len = selection.max_len
        with contextlib.suppress(OverBudget):
            listing = self._frequent(Selection(0, max_len + 1), _SHORTCUT_BYTES)
            short = listing.where(listing.sets.lengths() <= max_len)
            best = self._best_superset_count(short, listing)
            return short.where(best < (short.counts if kind == "closed" else 1))
        return self._closed(selection) if kind == "closed" else self._maximal()

    def _generators(self, max_len: int) -> CountedSets:
        """The itemsets that are rarer than all their subsets.

        An itemset with a perfect extension in it has a subset of the same count, so only the entries' cores can be
        generators. Where their tallies do not settle it, a core is one if each of its subsets with one item less is a
        core too, and a commoner one.
        """
        search = self._search(self._paths().with_fingerprints(), GENERATORS)
        selection = Selection(0, max_len)
        batches = search.collect_selected(selection, self.resources.max_bytes / 2)
        tallies = np.concatenate([np.empty(0, np.uint64), *(batch.tallies for batch in batches)])
        cores = search.expand(batches, selection)
        verdicts = judge_cores(cores.sets, tallies, self.resources.n_threads)
        # The empty set is no core, and neither is a subset that lacks a given item.
        kept = (verdicts != HAS_SUBSET) & (cores.counts < len(self.baskets))
        in_doubt = kept if search.n_given else kept & (verdicts == UNDECIDED)
        if in_doubt.any():
            rows = np.flatnonzero(in_doubt)
            kept[rows] = self._least_subset_count(cores, cores.sets.take(rows).widened()) > cores.counts[rows]
        return cores.where(kept)

    def _least_subset_count(self, cores: CountedSets, sets: Sets) -> np.ndarray:
        """For each set, the least count among its subsets with one item less, or 0 if one of them is no core."""
        links = link_subsets(cores.sets.widened(), self.resources.n_threads, of=sets)
        counts = np.concatenate([cores.counts, [len(self.baskets), 0]])[np.minimum(links, cores.sets.size + 1)]
        if len(self.constraints.given):
            outside = np.flatnonzero(np.isin(sets.codes, self.constraints.given) & (links == MISSING))
            matcher = Matcher(without_elements(sets, outside), len(self.baskets.catalogue))
            counts[outside] = matcher.count(self.baskets.sets, self.baskets.weights, self.resources.n_threads)
        return np.minimum.reduceat(counts, sets.offsets[:-1])

    def _best_superset_count(self, listing: CountedSets, among: CountedSets) -> np.ndarray:
        """For each set of a listing, the highest count of a proper superset in `among`, or 0."""
        matcher = Matcher(listing.sets.widened(), len(self.baskets.catalogue))
        return matcher.heaviest_superset(among.sets.widened(), among.counts, self.resources.n_threads)


def _closed_on_masks(search: Search, selection: Selection, budget: Budget) -> list[Entries]:
    """The entries of a CLOSED search. They take less memory than their listing, which is what they are charged."""

    def keep(batch: Entries) -> Entries:
        budget.spend(listing_bytes(batch.size, len(batch.sets.codes) + batch.size * search.n_given))
        return batch.whole().narrowed()

    return search.collect(keep, selection)


def _candidates(search: Search, budget: Budget) -> list[Entries]:
    """The entries of a search that prunes by earlier ones. They judge each other, so all lengths are needed."""

    def keep(batch: Entries) -> Entries:
        budget.spend(_WORKING_FACTOR * batch.nbytes)
        return batch

    return search.collect(keep, Selection())


def _is_selected(listing: CountedSets, selection: Selection) -> np.ndarray:
    lengths = listing.sets.lengths()
    return (selection.min_len <= lengths) & (lengths <= selection.max_len)
