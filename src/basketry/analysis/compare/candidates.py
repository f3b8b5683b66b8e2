"""The products and rules to test. They are chosen on all sides together, so the choice says nothing of a difference."""

import contextlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from basketry._util.resources import Budget, OverBudget, Resources
from basketry.analysis.compare.statistics import ASSOCIATION, POPULARITY, Statistic
from basketry.data.basket_data import BasketData
from basketry.engine.arrays.sets import Array, Sets
from basketry.engine.match.matcher import Matcher
from basketry.errors import TooManyResults
from basketry.mining.itemsets import ItemsetRequest
from basketry.mining.thresholds import Threshold
from basketry.mining.top import answer

#: Without `min_count`, the rules come from so many of the commonest itemsets.
_COMMONEST_ITEMSETS = 25_000
#: Without `min_count`, a candidate must be in so many baskets. No test could pass with fewer.
_FLOOR = 10
#: The peak for a candidate: its sets, their index, its counts and the arithmetic on them. Each item adds to it.
_CANDIDATE_BYTES, _ITEM_BYTES = 600, 80


@contextlib.contextmanager
def refusing(what: str, advice: str = "") -> Iterator[None]:
    """Tell the user what passed the budget."""
    try:
        yield
    except (OverBudget, TooManyResults):
        raise TooManyResults(f"{what} would take more than max_memory allows. Raise it{advice}.") from None


class Tests(NamedTuple):
    """Rules with one item as the consequent. A product is a rule with an empty antecedent."""

    antecedents: Sets
    consequents: Array  # uint32

    def take(self, rows: Array) -> "Tests":
        return Tests(self.antecedents.take(rows), self.consequents[rows])


class Family:
    """Candidates of one kind, whose p values are corrected together."""

    def __init__(self, baskets: BasketData, n_threads: int, tests: Tests, itemsets: Sets | None = None) -> None:
        self._n_threads = n_threads
        self._n_codes = len(baskets.catalogue)
        self.tests, self.size = tests, len(tests.consequents)
        self.is_products = itemsets is None
        self.statistic: Statistic = POPULARITY if self.is_products else ASSOCIATION
        self._matcher = None if itemsets is None else Matcher(Sets.concat([tests.antecedents, itemsets]), self._n_codes)
        self._overall = self._cells(baskets.sets, baskets.weights)

    def tables(self, sets: Sets, weights: Array) -> Array:
        """Counts by (test, cell, side, one band), where the sides are these baskets and all the others."""
        cells = self._cells(sets, weights)
        return np.stack([cells, self._overall - cells], axis=-1)[..., None]

    def _cells(self, sets: Sets, weights: Array) -> Array:
        consequent = sets.item_totals(weights, self._n_codes)[self.tests.consequents]
        antecedent = both = np.zeros_like(consequent)
        if self._matcher:
            antecedent, both = self._matcher.count(sets, weights, self._n_threads).reshape(2, -1)
        neither = weights.sum() - antecedent - consequent + both
        return np.array([neither, antecedent - both, consequent - both, both], float).T


def families(
    baskets: BasketData, min_count: int | None, max_len: int | None, budget: Budget, resources: Resources
) -> list[Family]:
    """The products, and then the rules if there are any."""
    floor = _FLOOR if min_count is None else min_count
    items = np.flatnonzero(baskets.item_counts >= floor).astype(np.uint32)
    with refusing(f"{len(items):,} products", ", or raise min_count"):
        budget.spend(len(items) * _CANDIDATE_BYTES)
    no_antecedents = Sets.from_lengths(np.zeros(len(items), np.int64), items[:0])
    products = Family(baskets, resources.n_threads, Tests(no_antecedents, items))
    if max_len == 1:
        return [products]
    threshold = Threshold(min_count=floor, top=_COMMONEST_ITEMSETS if min_count is None else None)
    with refusing("The rules to test", ", raise min_count or lower max_len"):
        limits = resources.within(budget.left / 2)  # The other half is for working out what their rules would take.
        itemsets = answer(ItemsetRequest.of(baskets, limits, 2, max_len), threshold).sets
        lengths = itemsets.lengths()
        n_rules = np.where(lengths == 2, 1, lengths)
        budget.spend(float(n_rules @ (_CANDIDATE_BYTES + _ITEM_BYTES * lengths)))
    if not len(lengths):
        return [products]
    rules = _rules(itemsets.widened().ascending(), n_rules, baskets.item_counts)
    return [products, Family(baskets, resources.n_threads, *rules)]


def _rules(itemsets: Sets, n_rules: Array, item_counts: Array) -> tuple[Tests, Sets]:
    """A rule for each item of each itemset, and its itemset. A pair gives only the surer of its two rules."""
    owners = itemsets.owners()
    is_consequent = n_rules[owners] > 1
    pairs = itemsets.offsets[:-1][n_rules == 1]
    is_second_commoner = item_counts[itemsets.codes[pairs + 1]] >= item_counts[itemsets.codes[pairs]]
    is_consequent[np.where(is_second_commoner, pairs + 1, pairs)] = True
    whole, consequents = itemsets.take(owners[is_consequent]), itemsets.codes[is_consequent]
    return Tests(whole.keep_elements(whole.codes != consequents[whole.owners()]), consequents), whole
