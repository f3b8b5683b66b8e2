"""Rules between two items, seen as pairs."""

import numpy as np

from basketry._util.statistics import benjamini_hochberg
from basketry.engine.arrays.lattice import Lattice, with_subsets
from basketry.engine.arrays.sets import Array, pair_keys
from basketry.engine.rules.generate import RuleRows
from basketry.patterns.rule_table import RuleTable
from basketry.patterns.set_table import SetTable
from basketry.patterns.significance import corrections_of


def pair_codes(pairs: RuleTable) -> tuple[Array, Array]:
    """The antecedent's item and the consequent's item of each rule."""
    return pairs.sets_of("antecedent").codes, pairs.sets_of("consequent").codes


def pair_surprise(pairs: RuleTable) -> Array:
    """For each rule, the greater surprise of its pair's two directions, which differ a little."""
    best = np.full(pairs.sides.sets.size, -np.inf)
    np.maximum.at(best, pairs.rows.itemsets, pairs.numbers("surprise"))
    return best[pairs.rows.itemsets]


def once_each(pairs: RuleTable, order: Array) -> Array:
    """Some rows of rules between two items, without those whose reverse comes earlier."""
    return order[np.sort(np.unique(pair_keys(*pair_codes(pairs))[order], return_index=True)[1])]


def as_rules(pairs: SetTable) -> RuleTable:
    """Patterns of two items as rules, in order. An itemset gives the rule from its first item to its second."""
    if isinstance(pairs, RuleTable):
        return pairs
    metadata, sets = pairs.metadata, pairs.sets_of("items").widened()
    sets_and_items, links = with_subsets(sets, pairs.resources.n_threads)
    counts = np.concatenate([pairs.counts, metadata.item_counts[sets_and_items.codes[len(sets.codes) :]]])
    without_first, without_second = links[: len(sets.codes)].reshape(-1, 2).T.copy()
    rows = RuleRows(np.arange(len(pairs), dtype=np.uint32), without_second, without_first)
    lattice = Lattice.of(sets_and_items, counts, links, metadata.n_baskets)
    return RuleTable.in_lattice(lattice, rows, metadata, pairs.baseline, pairs.resources)


def hold_up(pairs: RuleTable, rows: Array, alpha: float) -> Array:
    """Whether each of some significant pairs also passes at that false discovery rate among only these.

    True pairs come in crowds and flukes alone, so flukes are commoner in a list with one row for each crowd.
    """
    n_pairs_tested = corrections_of(pairs)[rows] / 2
    return benjamini_hochberg(pairs.numbers("unadjusted_p")[rows] * n_pairs_tested, 1) <= alpha
