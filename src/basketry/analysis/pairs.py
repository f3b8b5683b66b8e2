"""The pairs of items that analyses start from. They are rules in both directions."""

import numpy as np

from basketry._util.resources import Resources
from basketry.analysis.shop import Shop
from basketry.data.basket_data import BasketData
from basketry.engine.arrays.sets import Array
from basketry.engine.rules.generate import RuleRows
from basketry.mining.rule_request import RuleRequest, from_low_count
from basketry.mining.rules import PAIR_BYTES
from basketry.mining.thresholds import Threshold, least_count
from basketry.mining.top import answer
from basketry.patterns.metadata import SearchSettings
from basketry.patterns.pairs import pair_codes
from basketry.patterns.rule_table import RuleTable
from basketry.patterns.significance import check_test, significant


def pair_rules(
    baskets: BasketData,
    resources: Resources,
    min_count: int | None,
    *,
    floor: int,
    across: str | None = None,
    subject: Array | None = None,
) -> RuleTable:
    """Every rule between two items that are in `min_count` baskets: by default `floor`, or more if memory is short.

    `subject` flags items of which each pair must have one. Only those pairs are counted and corrected for.
    """
    level = None if across is None else baskets.catalogue.level(across, "across")
    consequent = None if subject is None else np.flatnonzero(subject).tolist()
    settings = SearchSettings(min_len=2, max_len=2, across=level, consequent=consequent)
    request = RuleRequest.for_analysis(baskets, settings, resources)
    if min_count is None:
        pairs = from_low_count(request, floor, PAIR_BYTES)
    else:
        pairs = answer(request, Threshold(min_count=min_count))
    return pairs if subject is None else _in_both_directions(pairs, subject)


def real_pairs(shop: Shop, min_count: int | None, alpha: float, across: str | None = None) -> RuleTable:
    """The rules between two products that pass at a false discovery rate of `alpha`, most surprising first."""
    check_test(alpha)
    floor = least_count(len(shop.baskets))
    pairs = pair_rules(shop.baskets, shop.resources, min_count, floor=floor, across=across, subject=shop.subject)
    return significant(pairs, alpha, "fdr")


def _in_both_directions(pairs: RuleTable, subject: Array) -> RuleTable:
    """The rules that end in the subject, and the reverse of those that start outside it."""
    assert pairs.lattice is not None
    rows, outside = pairs.rows, ~subject[pair_codes(pairs)[0]]
    reverse = RuleRows(rows.itemsets[outside], rows.consequents[outside], rows.antecedents[outside])
    is_frequent = pairs.metadata.item_counts >= pairs.metadata.min_count
    n_inside, n_outside = int((is_frequent & subject).sum()), int((is_frequent & ~subject).sum())
    n_possible = n_inside * (n_inside - 1) + 2 * n_inside * n_outside
    metadata = pairs.metadata.with_settings(consequent=None, n_tested=n_possible)
    both = RuleRows(*map(np.append, rows, reverse))
    return RuleTable.in_lattice(pairs.lattice, both, metadata, pairs.baseline, pairs.resources)
