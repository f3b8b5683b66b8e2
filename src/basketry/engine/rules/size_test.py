"""What basket sizes alone would give for a rule. docs/significance.md explains the method.

For a rule X -> Y, baskets are put in bands by their number of items other than Y's. A comparison asks whether, within
the bands, the baskets with X hold Y more often than those with only a part of X: none of it, or all but one item.
"""

from typing import NamedTuple

import numpy as np

from basketry.engine.arrays.lattice import Lattice
from basketry.engine.arrays.sets import Array, items_of, offsets_of
from basketry.engine.match.size_counts import SizedBaskets, count_by_size
from basketry.engine.rules.generate import RuleRows
from basketry.engine.runtime.intrinsics import lowest_bit, popcount
from basketry.engine.runtime.jit import kernel, signed, step, unsigned
from basketry.engine.runtime.threads import in_threads, spans

_RULES_PER_CALL = 1 << 12


class Bands(NamedTuple):
    """How baskets are matched."""

    last_class: Array  # uint32 (shift, band): the size class that ends at the band's largest number plus the shift
    is_matched: Array  # bool, by the length of the antecedent's part; where false, all baskets are one band

    @property
    def n_classes(self) -> int:
        return int(self.last_class.max()) + 1


class Comparisons(NamedTuple):
    """The comparisons of some rules. A rule's first is with the empty antecedent."""

    offsets: Array  # int64: where each rule's begin, and where the last ends
    counts: Array  # float64, by rule
    parts: Array  # uint32: the lattice row of the antecedent's part
    means: Array  # float64: of the rule's count if, in each band, the consequent fell on the part's baskets at random
    variances: Array


class _Work(NamedTuple):
    """One thread's working arrays."""

    whole: Array  # int64: the lattice row of the antecedent with each subset of the consequent, by its bits
    part: Array  # int64: the same for the antecedent's part
    in_whole: Array  # int64, by band: the baskets with the antecedent, in that band or a lower one
    in_part: Array


def compare_by_size(
    lattice: Lattice, rules: RuleRows, baskets: SizedBaskets, bands: Bands, n_threads: int, *, simpler: bool
) -> Comparisons:
    """Compare each rule with the empty antecedent and, with `simpler`, with each that has one item less."""
    n_shifts, n_bands = bands.last_class.shape
    n_before = np.diff(lattice.sets.offsets)[rules.antecedents]
    offsets = offsets_of(np.where(simpler & (n_before > 1), 1 + n_before, 1))
    size = offsets[-1]
    found = Comparisons(offsets, np.empty(len(n_before)), np.empty(size, np.uint32), np.empty(size), np.empty(size))

    def new_work() -> _Work:
        return _Work(*(np.empty(size, np.int64) for size in (1 << n_shifts - 1, 1 << n_shifts - 1, n_bands, n_bands)))

    row_in_counts = np.zeros(lattice.sets.size, np.uint32)
    _mark_itemsets(lattice, rules, offsets, new_work(), row_in_counts)
    needed = np.flatnonzero(row_in_counts)
    row_in_counts[needed] = np.arange(len(needed))
    counts = count_by_size(baskets, lattice.sets.take(needed), bands.n_classes, n_threads)
    in_threads(
        lambda span: _compare(lattice, rules, *span, counts, row_in_counts, bands, new_work(), found),
        spans(len(n_before), _RULES_PER_CALL),
        n_threads,
    )
    return found


@step
def _without(lattice: Lattice, row: int, item: int) -> int:
    element = lattice.sets.offsets[row]
    while lattice.sets.codes[element] != item:
        element += 1
    return signed(lattice.links[element])


@step
def _list_subsets(lattice: Lattice, row: int, consequent: Array, rows: Array) -> None:
    """Given a set that holds the consequent, write the rows of the sets that keep each subset of the consequent."""
    n_subsets = 1 << len(consequent)
    rows[n_subsets - 1] = row
    for kept in range(n_subsets - 2, -1, -1):
        dropped = signed(lowest_bit(~unsigned(kept)))
        rows[kept] = _without(lattice, rows[kept | 1 << dropped], consequent[dropped])


@step
def _begin_test(lattice: Lattice, rules: RuleRows, rule: int, test: int, work: _Work) -> None:
    """Test 0 is against the empty antecedent, and test i against the antecedent without its i-th item."""
    consequent, itemset = items_of(lattice.sets, rules.consequents[rule]), signed(rules.itemsets[rule])
    part = signed(rules.consequents[rule])
    if test == 0:
        _list_subsets(lattice, itemset, consequent, work.whole)
    else:
        part = _without(lattice, itemset, items_of(lattice.sets, rules.antecedents[rule])[test - 1])
    _list_subsets(lattice, part, consequent, work.part)


@kernel
def _mark_itemsets(lattice: Lattice, rules: RuleRows, offsets: Array, work: _Work, is_needed: Array) -> None:
    for rule in range(len(rules.itemsets)):
        for test in range(offsets[rule + 1] - offsets[rule]):
            _begin_test(lattice, rules, rule, test, work)
            for subset in range(1 << len(items_of(lattice.sets, rules.consequents[rule]))):
                is_needed[work.whole[subset]] = is_needed[work.part[subset]] = 1


@kernel
def _compare(
    lattice: Lattice,
    rules: RuleRows,
    start: int,
    stop: int,
    counts: Array,
    row_in_counts: Array,
    bands: Bands,
    work: _Work,
    found: Comparisons,
) -> None:
    for rule in range(start, stop):
        n_after, first = len(items_of(lattice.sets, rules.consequents[rule])), found.offsets[rule]
        found.counts[rule] = counts[row_in_counts[rules.itemsets[rule]], -1]
        for test in range(found.offsets[rule + 1] - first):
            _begin_test(lattice, rules, rule, test, work)
            if test == 0:
                _count_bands(counts, row_in_counts, work.whole[: 1 << n_after], bands, work.in_whole)
            _count_bands(counts, row_in_counts, work.part[: 1 << n_after], bands, work.in_part)
            with_consequent = counts[row_in_counts[work.part[(1 << n_after) - 1]]]
            is_matched = bands.is_matched[len(items_of(lattice.sets, work.part[0]))]
            mean, variance = _moments(work, with_consequent, bands.last_class[n_after], is_matched)
            found.parts[first + test] = work.part[0]
            found.means[first + test], found.variances[first + test] = mean, variance


@step
def _count_bands(counts: Array, row_in_counts: Array, rows: Array, bands: Bands, totals: Array) -> None:
    """Count the baskets that hold the set `rows[0]`, up to each band, by their items other than the consequent's.

    That is inclusion and exclusion over the consequent's subsets. For one item y: the baskets up to that size, less
    those of them with y, plus those with y that are up to one item larger.
    """
    for band in range(len(totals)):
        totals[band] = 0
    for subset in range(len(rows)):
        up_to_class, n_kept = counts[row_in_counts[rows[subset]]], popcount(unsigned(subset))
        factor = -1 if n_kept % 2 else 1  # a binomial coefficient, with alternating sign
        for shift in range(n_kept + 1):
            for band in range(len(totals)):
                totals[band] += factor * signed(up_to_class[bands.last_class[shift, band]])
            factor = -factor * (n_kept - shift) // (shift + 1)


@step
def _moments(work: _Work, with_consequent: Array, last_class: Array, is_matched: bool) -> tuple[float, float]:
    """The mean and variance of the rule's count if, in each band, the consequent fell on any baskets at random."""
    expected = variance = 0.0
    whole_before = part_before = consequent_before = 0
    for band in range(0 if is_matched else len(last_class) - 1, len(last_class)):
        consequent_so_far = signed(with_consequent[last_class[band]])
        n_whole, n_part = work.in_whole[band] - whole_before, work.in_part[band] - part_before
        n_consequent = consequent_so_far - consequent_before
        whole_before, part_before, consequent_before = work.in_whole[band], work.in_part[band], consequent_so_far
        if n_whole and n_consequent:  # Most bands lack one side of a rare rule, and dividing is slow.
            expected_here = n_whole * (n_consequent / n_part)
            expected += expected_here
            variance += expected_here * (n_part - n_consequent) * (n_part - n_whole) / max(1.0, n_part * (n_part - 1.0))
    return expected, variance
