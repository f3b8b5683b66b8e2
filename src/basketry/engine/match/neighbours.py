"""Each item's strongest links to other items, from pair counts.

Pairs are counted for one item at a time and only the strongest are kept, so memory never holds all of them.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from basketry.engine.arrays.holders import holders_of
from basketry.engine.arrays.sets import Array, Sets, items_of, offsets_of
from basketry.engine.match.heap import clear, item_of, keep_if_better, key_of
from basketry.engine.runtime.jit import kernel, step, unsigned
from basketry.engine.runtime.threads import PerThread, in_threads

#: In `Regression.places`: the item is not among those that are regressed on each other.
OUTSIDE = -1

#: One call takes about so many steps, some tens of milliseconds, so that threads share the work and Ctrl-C is heard.
_STEPS_PER_CALL = 1 << 23
#: It also makes no more than about so many links, which keeps a thread's working arrays near a megabyte.
_LINKS_PER_CALL = 1 << 15


class Links(NamedTuple):
    """For each item or customer, some item codes in ascending order, with a number for each."""

    offsets: Array  # int64, as in `Sets`
    codes: Array  # uint32
    values: Array  # float32

    @classmethod
    def empty(cls, size: int) -> "Links":
        return cls(np.zeros(size + 1, np.int64), np.empty(0, np.uint32), np.empty(0, np.float32))

    @property
    def sets(self) -> Sets:
        return Sets(self.offsets, self.codes)


class Incidence(NamedTuple):
    """Baskets, to be walked from an item to its baskets and on to their items."""

    baskets: Sets
    holders: Sets  # by item, the rows of `baskets` that hold it
    counts: Array  # int64, by row: how many baskets it stands for
    weights: Array  # float64, by row: what it adds to the weight of each of its pairs
    n_steps: Array  # int64, by item: the elements of all its holders

    @classmethod
    def of(cls, baskets: Sets, counts: Array, weights: Array, n_codes: int) -> "Incidence":
        return cls(
            baskets, holders_of(baskets, n_codes), counts, weights, baskets.item_totals(baskets.lengths(), n_codes)
        )


class Regression(NamedTuple):
    """What turns the weight of a pair into the weight of one of its items as a predictor of the other.

    Between two of the `inner` items that is their coefficient, `-inverse[i, j] / inverse[j, j]`. For any other pair it
    is the pair's weight beyond `partner_weights[i] * partner_shares[j]`, times `excess_scales[i]`.
    """

    inner: Array  # uint32 codes
    places: Array  # int32, by item: its position in `inner`, or OUTSIDE
    inverse: Array  # float32, of the penalised Gram matrix of the inner items
    diagonal: Array  # float32, of `inverse`
    partner_weights: Array  # float64 by item, as are the next three
    partner_shares: Array
    excess_scales: Array
    target_scales: Array  # multiplies every weight that leads to the item
    emphasis: float  # a positive weight w becomes w * (1 + emphasis * w)
    min_count: int  # a pair in fewer baskets has no positive weight


class _Pairs(NamedTuple):
    """The pairs of one item, by the code of the other. Counts and weights are zero between items."""

    counts: Array  # int64
    weights: Array  # float64
    others: Array  # uint32: the codes whose count is not zero, the item's own among them
    values: Array  # float32: the value of the link that each would get
    offers: Array  # uint64: the heap keys of those that may get one

    @classmethod
    def of(cls, n_codes: int) -> "_Pairs":
        return cls._make(np.zeros(n_codes + 1, dtype) for dtype in (np.int64, float, np.uint32, np.float32, np.uint64))


class _Kept(NamedTuple):
    """The links of some items, each item's in no order."""

    lengths: Array  # int64, by item
    codes: Array  # uint32
    values: Array  # float32
    counts: Array  # int64: the baskets that hold the pair


def gram_matrix(incidence: Incidence, items: Array, n_threads: int) -> Array:
    """The weights of all pairs of some items, as a float32 matrix with each item's own weight on the diagonal."""
    gram = np.empty((len(items), len(items)), np.float32)
    columns = np.full(incidence.holders.size, len(items), np.uint32)  # All other items share a spare column.
    columns[items] = np.arange(len(items))
    in_columns = incidence._replace(baskets=Sets(incidence.baskets.offsets, columns[incidence.baskets.codes]))
    parts = _parts(incidence.n_steps[items] + len(items))
    in_threads(lambda part: _fill_gram(in_columns, items[part], np.zeros(len(items) + 1), gram[part]), parts, n_threads)
    return gram


def strongest_weights(
    incidence: Incidence, regression: Regression, limits: Array, n_threads: int
) -> tuple[Links, Array]:
    """Each item's largest weights of either sign, as many as its limit, and the count of each of those pairs."""
    n_steps = incidence.n_steps + (regression.places != OUTSIDE) * len(regression.inner)
    return _strongest(lambda *arguments: _keep_weights(incidence, regression, *arguments), n_steps, limits, n_threads)


def strongest_cosines(incidence: Incidence, item_counts: Array, limits: Array, n_threads: int) -> Links:
    """Each item's greatest cosine similarities, as many as its limit."""
    norms = np.sqrt(item_counts)
    return _strongest(
        lambda *arguments: _keep_cosines(incidence, norms, *arguments), incidence.n_steps, limits, n_threads
    )[0]


def _strongest(keep: Callable[..., int], n_steps: Array, limits: Array, n_threads: int) -> tuple[Links, Array]:
    pairs = PerThread(lambda: _Pairs.of(len(limits)))

    def work(part: slice) -> _Kept:
        own = limits[part]
        columns = [np.empty(own.sum(), dtype) for dtype in (np.uint32, np.float32, np.int64)]
        kept = _Kept(np.zeros(len(own), np.int64), *columns)
        n_kept = keep(part.start, own, pairs.own(), np.empty(own.max(initial=0), np.uint64), kept)
        order = np.argsort(np.repeat(np.arange(len(own)) << 32, kept.lengths) | kept.codes[:n_kept])
        counts = kept.counts[order]
        narrowest = np.min_scalar_type(counts.max(initial=0))
        return _Kept(kept.lengths, kept.codes[order], kept.values[order], counts.astype(narrowest))

    parts = _parts(np.where(limits > 0, n_steps + limits * (_STEPS_PER_CALL // _LINKS_PER_CALL), 0))
    lengths, codes, values, counts = map(np.concatenate, zip(*in_threads(work, parts, n_threads), strict=True))
    return Links(offsets_of(lengths), codes, values), counts


def _parts(n_steps: Array) -> list[slice]:
    """Stretches of items that take about one call's steps each."""
    starts = [0, *(np.flatnonzero(np.diff(np.cumsum(n_steps) // _STEPS_PER_CALL)) + 1).tolist()]
    return [slice(start, stop) for start, stop in zip(starts, [*starts[1:], len(n_steps)], strict=True)]


@kernel
def _fill_gram(incidence: Incidence, items: Array, sums: Array, gram: Array) -> None:
    for place in range(len(items)):
        for row in items_of(incidence.holders, items[place]):
            weight = incidence.weights[row]
            for column in items_of(incidence.baskets, row):
                sums[column] += weight
        for column in range(gram.shape[1]):
            gram[place, column], sums[column] = sums[column], 0


@kernel
def _keep_weights(
    incidence: Incidence, regression: Regression, first: int, limits: Array, pairs: _Pairs, heap: Array, kept: _Kept
) -> int:
    n_kept = 0
    for row in range(len(limits)):
        if limits[row] == 0:
            continue
        item, n_offers = first + row, 0
        n_others, place = _count_pairs(incidence, item, pairs), regression.places[item]
        if place != OUTSIDE:
            for column in range(len(regression.inner)):
                if column != place:
                    weight = -regression.inverse[place, column] / regression.diagonal[column]
                    n_offers = _offer_weight(regression, regression.inner[column], weight, pairs, n_offers)
        for other in pairs.others[:n_others]:
            if other != item and (place == OUTSIDE or regression.places[other] == OUTSIDE):
                excess = pairs.weights[other] - regression.partner_weights[item] * regression.partner_shares[other]
                if excess > 0:
                    n_offers = _offer_weight(
                        regression, other, excess * regression.excess_scales[item], pairs, n_offers
                    )
        kept.lengths[row] = _write_strongest(pairs, n_offers, heap[: limits[row]], kept, n_kept)
        n_kept += kept.lengths[row]
        _forget(pairs, n_others)
    return n_kept


@kernel
def _keep_cosines(
    incidence: Incidence, norms: Array, first: int, limits: Array, pairs: _Pairs, heap: Array, kept: _Kept
) -> int:
    n_kept = 0
    for row in range(len(limits)):
        if limits[row] == 0:
            continue
        item, n_offers = first + row, 0
        n_others = _count_pairs(incidence, item, pairs)
        for other in pairs.others[:n_others]:
            n_offers = _offer(other, pairs.counts[other] / (norms[item] * norms[other]), other != item, pairs, n_offers)
        kept.lengths[row] = _write_strongest(pairs, n_offers, heap[: limits[row]], kept, n_kept)
        n_kept += kept.lengths[row]
        _forget(pairs, n_others)
    return n_kept


@step
def _count_pairs(incidence: Incidence, item: int, pairs: _Pairs) -> int:
    """Count and weigh an item's pairs, and return the length of `pairs.others`."""
    n_others = 0
    for row in items_of(incidence.holders, item):
        count, weight = incidence.counts[row], incidence.weights[row]
        for other in items_of(incidence.baskets, row):
            pairs.others[unsigned(n_others)] = other
            n_others += pairs.counts[other] == 0
            pairs.counts[other] += count
            pairs.weights[other] += weight
    return n_others


@step
def _forget(pairs: _Pairs, n_others: int) -> None:
    for other in pairs.others[:n_others]:
        pairs.counts[other], pairs.weights[other] = 0, 0


@step
def _offer_weight(regression: Regression, other: int, weight: float, pairs: _Pairs, n_offers: int) -> int:
    value = weight * (1 + regression.emphasis * max(weight, 0)) * regression.target_scales[other]
    return _offer(other, value, (weight < 0) | (pairs.counts[other] >= regression.min_count), pairs, n_offers)


@step
def _offer(other: int, value: float, is_allowed: bool, pairs: _Pairs, n_offers: int) -> int:
    pairs.values[other], pairs.offers[unsigned(n_offers)] = value, key_of(abs(value), other)
    return n_offers + is_allowed


@step
def _write_strongest(pairs: _Pairs, n_offers: int, heap: Array, kept: _Kept, start: int) -> int:
    """Write the strongest offers as links from `start` on, as many as the heap holds, and return their number."""
    best = pairs.offers[:n_offers]
    if n_offers > len(heap):
        clear(heap)
        for key in best:
            keep_if_better(heap, key)
        best = heap
    for place in range(len(best)):
        link, other = unsigned(start + place), item_of(best[place])
        kept.codes[link], kept.values[link], kept.counts[link] = other, pairs.values[other], pairs.counts[other]
    return len(best)
