"""The 2×2 tables of rules, split by groups of baskets or summed by cluster.

A rule's table has four cells, numbered by what a basket holds: 0 neither side of the rule, 1 only the antecedent,
2 only the consequent, 3 both. Nearly all baskets are in cell 0, so the kernels visit only the others, which they find
in each item's list of holders. A consequent is one item. No basket holds an empty antecedent.

Neighbouring rules with one consequent share the visit to its holders. That is most of the work, since a consequent is
usually the commoner side, so callers should sort their rules by it.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from basketry.engine.arrays.holders import holders_of
from basketry.engine.arrays.sets import Array, Sets, items_of
from basketry.engine.runtime.jit import ZERO, kernel, signed, step, unsigned
from basketry.engine.runtime.threads import PerThread, in_threads, spans

_RULES_PER_CALL = 1 << 6


class RuleSides(NamedTuple):
    antecedents: Sets
    consequents: Array  # uint32


class Grouping(NamedTuple):
    """The weight and the group of each basket."""

    weights: Array  # int64
    groups: Array  # uint16
    groups_if_held: Array  # uint16: its group for a rule whose consequent it holds


class Visit(NamedTuple):
    """One thread's working arrays."""

    n_held: Array  # uint32, by basket: how many of the antecedent's later items it holds; zero between rules
    rows: Array  # uint32: the baskets that hold the antecedent
    has_consequent: Array  # uint8, by basket; zero between consequents


class Sums(NamedTuple):
    """One thread's sums of the weights of baskets."""

    held: Array  # by (cluster, side): of those with the consequent; zero between consequents
    gains: Array  # by (cluster, side): what those with the antecedent add to the score; zero between rules
    held_by_held: Array  # by (side, side): the sum over clusters of `held` on one times `held` on the other
    held_by_all: Array  # and times all their baskets on the other


class Clusters(NamedTuple):
    """Baskets on two sides, gathered in clusters such as customers or days."""

    codes: Array  # uint32, by basket: its cluster
    sides: Array  # uint8, by basket: 0 or 1
    weights: Array  # float64, by basket
    totals: Array  # float64, (cluster, side): the sum of those weights


class Crosstabs:
    """An index from each item to the baskets that hold it."""

    def __init__(self, baskets: Sets, n_codes: int, n_threads: int) -> None:
        self.holders = holders_of(baskets, n_codes)
        self._n_baskets, self._n_threads = baskets.size, n_threads

    def tables(
        self, antecedents: Sets, consequents: Array, weights: Array, groups: Array, groups_if_held: Array, totals: Array
    ) -> Array:
        """The weight of the baskets by (rule, cell, group).

        A basket that holds the consequent counts in its group of `groups_if_held`, and any other in that of `groups`.
        Both are uint16. `totals` has the weight of each of `groups`.
        """
        tables = np.zeros((len(consequents), 4, len(totals)))
        tables[:, 0] = totals

        def work(span: tuple[int, int], visit: Visit) -> None:
            _fill_tables(
                self.holders,
                RuleSides(antecedents, consequents),
                *span,
                visit,
                Grouping(weights, groups, groups_if_held),
                tables,
            )

        self._each_span(len(consequents), work)
        return tables

    def cluster_squares(self, antecedents: Sets, consequents: Array, clusters: Clusters, scores: Array) -> Array:
        """Give each basket its score of (rule, side, cell), and add up the scores of each cluster on each side.

        Returns, for each rule, the 2×2 sums over clusters of one side's total times the same or the other side's.
        """
        scores = np.ascontiguousarray(scores)
        # The kernel corrects these sums, which are right for the clusters whose baskets are all in cell 0.
        squares = scores[:, :, None, 0] * scores[:, None, :, 0] * (clusters.totals.T @ clusters.totals)
        sums = PerThread(lambda: Sums(*np.zeros((2, *clusters.totals.shape)), *np.zeros((2, 2, 2))))

        def work(span: tuple[int, int], visit: Visit) -> None:
            _add_squares(
                self.holders, RuleSides(antecedents, consequents), *span, visit, clusters, scores, sums.own(), squares
            )

        self._each_span(len(consequents), work)
        return squares

    def _each_span(self, n_rules: int, work: Callable[[tuple[int, int], Visit], None]) -> None:
        room = self._n_baskets + 1
        visits = PerThread(
            lambda: Visit(np.zeros(room, np.uint32), np.empty(room, np.uint32), np.zeros(room, np.uint8))
        )
        in_threads(lambda span: work(span, visits.own()), spans(n_rules, _RULES_PER_CALL), self._n_threads)


@step
def _run_end(consequents: Array, start: int, stop: int) -> int:
    """Where the run of rules with one consequent ends."""
    end = start + 1
    while end < stop and consequents[end] == consequents[start]:
        end += 1
    return end


@step
def _list_antecedent_rows(holders: Sets, antecedent: Array, visit: Visit) -> int:
    """Put the baskets that hold the whole antecedent in `visit.rows`. Returns how many."""
    n_found = ZERO
    if len(antecedent) == 0:
        return 0
    for item in antecedent[1:]:
        for row in items_of(holders, item):
            visit.n_held[row] += 1
    for row in items_of(holders, antecedent[0]):
        visit.rows[n_found] = row
        n_found += unsigned(len(antecedent) == 1 or visit.n_held[row] == len(antecedent) - 1)
    for item in antecedent[1:]:
        for row in items_of(holders, item):
            visit.n_held[row] = 0
    return signed(n_found)


@kernel
def _fill_tables(
    holders: Sets, rules: RuleSides, start: int, stop: int, visit: Visit, grouping: Grouping, tables: Array
) -> None:
    weights, groups, groups_if_held = grouping
    while start < stop:
        end, held = _run_end(rules.consequents, start, stop), items_of(holders, rules.consequents[start])
        for row in held:
            visit.has_consequent[row] = 1
            tables[start, 0, groups[row]] -= weights[row]
            tables[start, 2, groups_if_held[row]] += weights[row]
        for rule in range(start + 1, end):
            for group in range(tables.shape[2]):
                tables[rule, 0, group], tables[rule, 2, group] = tables[start, 0, group], tables[start, 2, group]
        for rule in range(start, end):
            for row in visit.rows[: _list_antecedent_rows(holders, items_of(rules.antecedents, rule), visit)]:
                cell = 2 * visit.has_consequent[row]
                group = groups_if_held[row] if cell else groups[row]
                tables[rule, cell, group] -= weights[row]
                tables[rule, cell + 1, group] += weights[row]
        for row in held:
            visit.has_consequent[row] = 0
        start = end


@step
def _sum_consequent(held: Array, clusters: Clusters, sums: Sums) -> None:
    """Fill `sums.held`, `sums.held_by_held` and `sums.held_by_all` from the baskets that hold a consequent."""
    for row in held:
        sums.held[clusters.codes[row], clusters.sides[row]] += clusters.weights[row]
    for other in range(2):
        for side in range(2):
            sums.held_by_held[side, other], sums.held_by_all[side, other] = 0, 0
    for row in held:
        cluster, side, weight = clusters.codes[row], clusters.sides[row], clusters.weights[row]
        for other in range(2):
            sums.held_by_held[side, other] += weight * sums.held[cluster, other]
            sums.held_by_all[side, other] += weight * clusters.totals[cluster, other]


@step
def _add_antecedent(rows: Array, visit: Visit, clusters: Clusters, score: Array, sums: Sums, square: Array) -> None:
    """Correct a rule's squares for the baskets that hold its antecedent. `rows` is overwritten."""
    for found in range(len(rows)):
        row = rows[found]
        cluster, side, cell = clusters.codes[row], clusters.sides[row], 2 * visit.has_consequent[row]
        sums.gains[cluster, side] += clusters.weights[row] * (score[side, cell + 1] - score[side, cell])
        rows[found] = cluster
    firsts, seconds, crossed = 0.0, 0.0, 0.0
    first_step, second_step = score[0, 2] - score[0, 0], score[1, 2] - score[1, 0]
    for cluster in rows:
        first, second = sums.gains[cluster, 0], sums.gains[cluster, 1]
        first_base = clusters.totals[cluster, 0] * score[0, 0] + sums.held[cluster, 0] * first_step
        second_base = clusters.totals[cluster, 1] * score[1, 0] + sums.held[cluster, 1] * second_step
        firsts += first * (first + 2 * first_base)
        seconds += second * (second + 2 * second_base)
        crossed += first * (second + second_base) + second * first_base
        sums.gains[cluster, 0], sums.gains[cluster, 1] = 0, 0  # so the cluster's further baskets add nothing
    square[0, 0] += firsts
    square[1, 1] += seconds
    square[0, 1] += crossed
    square[1, 0] += crossed


@kernel
def _add_squares(
    holders: Sets,
    rules: RuleSides,
    start: int,
    stop: int,
    visit: Visit,
    clusters: Clusters,
    scores: Array,
    sums: Sums,
    squares: Array,
) -> None:
    while start < stop:
        end, held = _run_end(rules.consequents, start, stop), items_of(holders, rules.consequents[start])
        for row in held:
            visit.has_consequent[row] = 1
        _sum_consequent(held, clusters, sums)
        for rule in range(start, end):
            score = scores[rule]
            for side in range(2):
                for other in range(2):
                    side_step, other_step = score[side, 2] - score[side, 0], score[other, 2] - score[other, 0]
                    squares[rule, side, other] += (
                        side_step * other_step * sums.held_by_held[side, other]
                        + side_step * score[other, 0] * sums.held_by_all[side, other]
                        + other_step * score[side, 0] * sums.held_by_all[other, side]
                    )
            n_found = _list_antecedent_rows(holders, items_of(rules.antecedents, rule), visit)
            _add_antecedent(visit.rows[:n_found], visit, clusters, score, sums, squares[rule])
        for row in held:
            visit.has_consequent[row], sums.held[clusters.codes[row], clusters.sides[row]] = 0, 0
        start = end
