"""Setting rules against their baseline. docs/significance.md explains the method.

The engine counts. What is expected, and what passes, is decided here.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from basketry._util.resources import Resources
from basketry.engine.arrays.holders import holders_of_sets
from basketry.engine.arrays.lattice import Lattice
from basketry.engine.arrays.sets import Array
from basketry.engine.match.size_counts import bytes_per_itemset, count_by_size
from basketry.engine.match.spread import Clustering, spread_of
from basketry.engine.rules.generate import RuleRows
from basketry.engine.rules.screening import least_pair_p
from basketry.engine.rules.seasons import NO_DAY, Queries, chances_of
from basketry.engine.rules.size_test import Comparisons, compare_by_size
from basketry.engine.rules.tails import upper_tails
from basketry.patterns.baseline import Baseline

#: A count must pass what is expected by this share. A basket's size tells how large the trip was, but not exactly,
#: so unrelated items keep an excess of some per cent, which many baskets are enough to prove.
_LEAST_EXCESS = 0.1
#: A day is an event for a rule if it has so many of its baskets, so many times the day's share of all baskets, and this
#: share of what the count passes the expected by.
_EVENT_BASKETS, _EVENT_RATIO, _EVENT_SHARE = 3, 2, 0.2
#: A batch of tests takes at most this share of `max_memory`. Larger batches than this are no quicker.
_BATCH_SHARE, _BATCH_BYTES = 0.25, 600e6
#: The peak for a comparison, apart from its counts by size: its moments, and the arithmetic on them.
_COMPARISON_BYTES = 200
#: With fewer rules between two items than this for each item, screening them takes longer than it saves.
_WORTH_SCREENING = 10
#: The peak of screening, for an item in a class of size.
_SCREENING_BYTES = 24


class Outcome(NamedTuple):
    """For each rule, the worst p of its tests, uncorrected, and its expected count."""

    p_values: Array
    expected: Array


class RowLists:
    """The rows of the baskets that hold each of some sets of a lattice, and what follows from those."""

    def __init__(self, baseline: Baseline, lattice: Lattice, wanted: list[Array], n_threads: int) -> None:
        self._baseline, self._n_threads = baseline, n_threads
        self._places = np.zeros(lattice.sets.size, np.uint32)
        for rows in wanted:
            self._places[rows] = 1
        needed, n_rows = np.flatnonzero(self._places), baseline.sets.size
        most_rows = int(np.minimum(lattice.counts[needed], n_rows).sum())
        self._lists, self._places[needed] = holders_of_sets(
            baseline.holders, n_rows, lattice.sets.take(needed), most_rows
        )

    def chances(
        self, antecedents: Array, consequents: Array, days_left_out: Array | None = None, *, by_customer: bool = False
    ) -> Array:
        """For each pair of sets, the engine's CHANCES of the second among the baskets with the first."""
        days = np.full(len(antecedents), NO_DAY) if days_left_out is None else np.ascontiguousarray(days_left_out)
        queries = Queries(self._places[antecedents], self._places[consequents], days)
        customers = self._baseline.customers if by_customer else None
        return chances_of(self._lists, queries, self._baseline.strata, customers, self._n_threads)

    def seasonal_factors(self, antecedents: Array, consequents: Array, days_left_out: Array | None = None) -> Array:
        """How many times likelier the calendar makes each consequent in its antecedent's baskets."""
        chances = self.chances(antecedents, consequents, days_left_out)
        return _ratio(chances["by_season"], chances["by_size"])

    def spread(self, wholes: Array, parts: Array, clusters: Array) -> Array:
        """The engine's SPREAD of each whole set's baskets, among those of a part of it."""
        clustering = Clustering(clusters, self._baseline.baskets.weights)
        return spread_of(self._lists, self._places[wholes], self._places[parts], clustering, self._n_threads)


def expected_counts(baseline: Baseline, lattice: Lattice, rules: RuleRows, resources: Resources) -> Array:
    """For each rule, the count that basket sizes and the calendar would give."""
    if baseline.is_whole and not baseline.sizes_matter(1)[0]:
        expected = (
            1.0 * lattice.counts[rules.antecedents] * lattice.counts[rules.consequents] / max(1, lattice.counts[-1])
        )
    else:
        expected = np.empty(len(rules.itemsets))
        for batch, found in _by_size(baseline, lattice, rules, resources, simpler=False):
            expected[batch] = found.means
    if baseline.calendar is not None:
        for batch in _batches_of_lists(lattice, rules, resources):
            sides = [rules.antecedents[batch], rules.consequents[batch]]
            factors = RowLists(baseline, lattice, sides, resources.n_threads).seasonal_factors(*sides)
            expected[batch] *= np.maximum(1, factors)
    return expected


def screen_pairs(baseline: Baseline, lattice: Lattice, rules: RuleRows, resources: Resources) -> Array:
    """For each rule, a p that `test_rules` cannot beat. It is 0 unless there are very many rules of two items."""
    p_values, (itemsets, antecedents, consequents) = np.zeros(len(rules.itemsets)), rules
    is_pair = (lattice.sets.lengths() == 2)[itemsets]
    if not is_pair.all():
        itemsets, antecedents, consequents = rules.take(is_pair)
    is_needed = np.zeros(lattice.sets.size, bool)
    is_needed[antecedents] = is_needed[consequents] = is_needed[-1] = True
    singles_and_empty = np.flatnonzero(is_needed)
    if len(itemsets) < _WORTH_SCREENING * len(singles_and_empty) or not baseline.sizes_matter(1)[0]:
        return p_values
    baskets, bands = baseline.banded(1, 1)
    if len(singles_and_empty) * bands.n_classes * _SCREENING_BYTES > _batch_bytes(resources):
        return p_values
    up_to_class = count_by_size(baskets, lattice.sets.take(singles_and_empty), bands.n_classes, resources.n_threads)
    places = np.zeros(lattice.sets.size, np.uint32)
    places[singles_and_empty] = np.arange(len(singles_and_empty))
    p_values[is_pair] = least_pair_p(
        up_to_class,
        bands.last_class,
        places[antecedents],
        places[consequents],
        lattice.counts[itemsets],
        resources.n_threads,
    )
    return p_values


def test_rules(baseline: Baseline, lattice: Lattice, rules: RuleRows, limits: Array, resources: Resources) -> Outcome:
    """Test rules against sizes, seasons, events and regulars. Once a p is above its limit, the rest is left undone."""
    longest = int(lattice.sets.lengths()[rules.antecedents].max(initial=1))
    is_plain = baseline.customers is None and baseline.calendar is None and not baseline.sizes_matter(longest).any()
    if baseline.is_whole and is_plain:  # Fisher's tests are exact here.
        return Outcome(np.zeros(len(limits)), expected_counts(baseline, lattice, rules, resources))
    outcome = _test(baseline, lattice, rules, limits, resources)
    # A regular's repeats also swell the bands that they fall in, which makes all that they lack look related.
    live = np.flatnonzero(outcome.p_values <= limits)
    if len(live) and baseline.without_repeats is not None:
        again = _test(baseline.without_repeats, lattice, rules.take(live), limits[live], resources)
        outcome.p_values[live] = np.maximum(outcome.p_values[live], again.p_values)
    return outcome


def design_effects(baseline: Baseline, lattice: Lattice, rules: RuleRows, resources: Resources) -> Array:
    """For each rule, how many times its customers raise the variance of its confidence; at least 1."""
    effects = np.ones(len(rules.itemsets))
    if baseline.customers is not None:
        for batch in _batches_of_lists(lattice, rules, resources):
            wholes, parts = rules.itemsets[batch], rules.antecedents[batch]
            spread = RowLists(baseline, lattice, [wholes, parts], resources.n_threads).spread(
                wholes, parts, baseline.customers
            )
            effects[batch] = _design_effects(spread, lattice.counts[wholes], lattice.counts[parts])
    return effects


class _Moments(NamedTuple):
    """The mean and variance of the count in each comparison of some rules."""

    rules: Array  # the position of the rule that each is of, ascending
    means: Array
    variances: Array
    is_matched: Array  # whether baskets were matched on size

    def take(self, rules: Array) -> tuple["_Moments", Array]:
        """Those of the rules at some ascending positions, and which comparisons they are."""
        kept = np.flatnonzero(np.isin(self.rules, rules, kind="table"))
        positions = np.searchsorted(rules, self.rules[kept])
        return _Moments(positions, self.means[kept], self.variances[kept], self.is_matched[kept]), kept

    def scaled(self, factors: Array) -> "_Moments":
        return self._replace(means=self.means * factors, variances=self.variances * factors)

    def p_values(self, counts: Array) -> Array:
        """For each rule, the worst p of its count."""
        excess = counts[self.rules] - self.means
        # An excess as large as the variance is a large odds ratio, though a common consequent keeps the lift low.
        is_slight = self.is_matched & (excess < np.minimum(_LEAST_EXCESS * self.means, self.variances))
        worst = np.zeros(len(counts))
        np.maximum.at(worst, self.rules, upper_tails(np.where(is_slight, 0, excess), self.variances))
        return worst


def _test(baseline: Baseline, lattice: Lattice, rules: RuleRows, limits: Array, resources: Resources) -> Outcome:
    outcome, lengths = Outcome(*np.empty((2, len(limits)))), lattice.sets.lengths()
    for batch, found in _by_size(baseline, lattice, rules, resources, simpler=True):
        n_given = lengths[found.parts]
        is_matched = baseline.sizes_matter(n_given.max() + 1)[n_given]
        owners = np.repeat(np.arange(len(found.counts)), np.diff(found.offsets))
        moments = _Moments(owners, found.means, found.variances, is_matched)
        p_values, expected, own = moments.p_values(found.counts), found.means[found.offsets[:-1]], rules.take(batch)
        if baseline.calendar is not None or baseline.customers is not None:
            live = np.flatnonzero(p_values <= limits[batch])
            for part in _batches_of_lists(lattice, own.take(live), resources):
                some, kept = moments.take(rows := live[part])
                candidates = _Candidates(own.take(rows), found.counts[rows], some, found.parts[kept])
                p_values[rows], expected[rows] = _test_in_rows(baseline, lattice, candidates, resources.n_threads)
        outcome.p_values[batch], outcome.expected[batch] = p_values, expected
    return outcome


class _Candidates(NamedTuple):
    """Rules that basket size does not explain."""

    rules: RuleRows
    counts: Array
    moments: _Moments
    parts: Array  # for each comparison, the lattice row of the antecedent's part


def _test_in_rows(baseline: Baseline, lattice: Lattice, candidates: _Candidates, n_threads: int) -> Outcome:
    """The tests that go through each rule's own baskets."""
    rules, counts, moments, parts = candidates
    lists, p_values = RowLists(baseline, lattice, [*rules, parts], n_threads), np.zeros(len(counts))
    is_first = parts == lattice.sets.size - 1
    everything, chances = parts[is_first], lists.chances(rules.antecedents, rules.consequents, by_customer=True)
    if baseline.calendar is not None:
        # In a comparison with a part of the antecedent, the season that the part has itself is no explanation.
        of_parts = np.ones(len(parts))
        of_parts[~is_first] = lists.seasonal_factors(parts[~is_first], rules.consequents[moments.rules[~is_first]])
        days = lists.spread(rules.itemsets, everything, baseline.calendar.days)
        p_values = _p_without_event(
            baseline, lists, candidates._replace(moments=moments.scaled(_ratio(1, of_parts))), days
        )
        factors = _ratio(chances["by_season"], chances["by_size"])
        moments = moments.scaled(np.maximum(1, _ratio(factors[moments.rules], of_parts)))
    p_values = np.maximum(p_values, moments.p_values(counts))
    if baseline.customers is not None:
        customers = lists.spread(rules.itemsets, everything, baseline.customers)
        p_values = np.maximum(p_values, _p_by_customer(moments, counts, len(baseline.baskets), customers, chances))
    return Outcome(p_values, moments.means[is_first])


def _p_without_event(baseline: Baseline, lists: RowLists, candidates: _Candidates, days: Array) -> Array:
    """Where one day has far more than its share of a rule's baskets, the p of the other days; else 0."""
    assert baseline.calendar is not None
    rules, counts, moments, _ = candidates
    day_shares = np.bincount(baseline.calendar.days + 1, baseline.baskets.weights)[1:] / len(baseline.baskets)
    on_the_day, day = days["largest"], days["largest_cluster"]
    expected = moments.means[np.searchsorted(moments.rules, np.arange(len(counts)))]
    least = np.maximum(_EVENT_RATIO * counts * day_shares[day], _EVENT_SHARE * (counts - expected))
    events = np.flatnonzero((on_the_day >= _EVENT_BASKETS) & (on_the_day > least))
    moments = moments.take(events)[0]
    factors = lists.seasonal_factors(rules.antecedents[events], rules.consequents[events], day[events])
    p_values = np.zeros(len(counts))
    p_values[events] = moments.scaled(factors[moments.rules]).p_values((counts - on_the_day)[events])
    return p_values


def _p_by_customer(moments: _Moments, counts: Array, n_baskets: int, customers: Array, chances: Array) -> Array:
    """The better of two ways to allow for regulars: discounting the baskets, or counting customers in their place.

    The first alone would let one loyal customer outweigh a hundred others. The second alone is blind to a tie between
    two products that nearly everybody buys at some time.
    """
    effects = _design_effects(customers, counts, n_baskets)
    of_baskets = moments.scaled(1 / effects[moments.rules]).p_values(counts / effects)
    customers_per_basket = _ratio(chances["customers"], chances["by_season"])
    of_customers = moments.scaled(customers_per_basket[moments.rules]).p_values(customers["n_clusters"])
    return np.minimum(of_baskets, of_customers)


def _design_effects(spread: Array, counts: Array, totals: Array | int) -> Array:
    """The design effect of each share `counts / totals`: its variance by cluster over that of independent baskets."""
    return np.maximum(1, _ratio(spread["scatter"], counts * (1 - counts / np.maximum(totals, 1))))


def _by_size(
    baseline: Baseline, lattice: Lattice, rules: RuleRows, resources: Resources, *, simpler: bool
) -> Iterator[tuple[slice, Comparisons]]:
    """The comparisons of some rules among baskets of like size, a batch at a time."""
    lengths = lattice.sets.lengths()
    n_before, n_after = lengths[rules.antecedents], lengths[rules.consequents]
    baskets, bands = baseline.banded(int(n_before.max(initial=1)), int(n_after.max(initial=1)))
    # There must be room to count the itemsets that a batch's rules name, even if no two name the same one.
    n_comparisons = n_before + 1 if simpler else np.ones(len(n_before), np.int64)
    n_bytes = n_comparisons * (_COMPARISON_BYTES + (bytes_per_itemset(bands.n_classes) << n_after))
    for batch in _batches(n_bytes, resources):
        yield batch, compare_by_size(lattice, rules.take(batch), baskets, bands, resources.n_threads, simpler=simpler)


def _batches_of_lists(lattice: Lattice, rules: RuleRows, resources: Resources) -> list[slice]:
    """Batches of rules whose `RowLists` fit. Those of single items are shared, and no longer than the baskets."""
    n_rows = np.where(lattice.sets.lengths() > 1, lattice.counts[: lattice.sets.size], 0)
    return _batches(_COMPARISON_BYTES + 4 * np.sum([n_rows[rows] for rows in rules], axis=0), resources)


def _batches(n_bytes: Array, resources: Resources) -> list[slice]:
    """Stretches of rules that each fit, given what each rule takes."""
    numbers = np.cumsum(n_bytes) // int(_batch_bytes(resources) + 1)
    cuts = np.append(np.flatnonzero(np.diff(numbers, prepend=-1)), len(n_bytes))
    return list(map(slice, cuts[:-1], cuts[1:]))


def _batch_bytes(resources: Resources) -> float:
    return min(_BATCH_BYTES, _BATCH_SHARE * resources.max_bytes)


def _ratio(above: Array | float, below: Array) -> Array:
    """`above / below`, and 1 where `below` is 0."""
    return np.divide(above, below, out=np.ones(len(below)), where=below > 0)
