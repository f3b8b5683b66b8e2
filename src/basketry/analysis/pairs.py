"""The pairs of items that analyses start from.

They are rules in both directions, so `expected`, `surprise` and `significant` allow for basket size and regulars.
"""

from typing import Any

import numpy as np

from basketry._util.validation import memory_limit
from basketry.data.basket_data import BasketData
from basketry.engine.arrays.lattice import Lattice, with_subsets
from basketry.engine.arrays.sets import Array
from basketry.engine.rules.generate import RuleRows
from basketry.engine.runtime.threads import available_cores
from basketry.errors import TooManyResults
from basketry.mining import mine_rules
from basketry.results.base import Results
from basketry.results.rules import Rules

#: Fewer baskets than this cannot make a pair significant among thousands of others.
_MIN_COUNT = 5
#: A pair in fewer than one basket in 15,000 is not worth a merchant's time, however sure it is.
_LEAST_SHARE = 1 / 15_000
#: Where the pairs at that count would take more than this, the commonest so many rules are the candidates.
_PAIR_BYTES, _CANDIDATE_RULES = 400_000_000, 1_000_000


def pair_rules(
    baskets: BasketData,
    min_count: int | None = None,
    *,
    floor: int = _MIN_COUNT,
    max_memory: int | str | None = None,
    **settings: Any,
) -> Rules:
    """Every rule between two items that are in `min_count` baskets: by default `floor`, or more if memory is short."""
    settings = {"min_confidence": 0, "max_len": 2, **settings}
    if min_count is not None:
        return mine_rules(baskets, min_count=min_count, max_memory=max_memory, **settings)
    try:
        budget = int(min(_PAIR_BYTES, memory_limit(max_memory)))
        return mine_rules(baskets, min_count=floor, max_memory=budget, **settings)
    except TooManyResults:
        return mine_rules(
            baskets, top=round(_CANDIDATE_RULES * budget / _PAIR_BYTES) or 1, max_memory=max_memory, **settings
        )


def least_count(baskets: BasketData) -> int:
    """The number of baskets below which a pair can be neither told from chance nor worth acting on."""
    return max(_MIN_COUNT, round(len(baskets) * _LEAST_SHARE))


def real_pairs(baskets: BasketData, min_count: int | None = None, alpha: float = 0.05, **settings: Any) -> Rules:
    """The significant rules between two products, most surprising first. `settings` go to `mine_rules`."""
    return pair_rules(baskets, min_count, floor=least_count(baskets), **settings).significant(alpha)


def pair_codes(pairs: Rules) -> tuple[Array, Array]:
    """The antecedent's item and the consequent's item of each rule."""
    return pairs._sets_of("antecedent").codes, pairs._sets_of("consequent").codes


def pair_surprise(pairs: Rules) -> Array:
    """For each rule, the greater surprise of its pair's two directions, which differ a little."""
    best = np.full(pairs._sides.sets.size, -np.inf)
    np.maximum.at(best, pairs._columns["itemset"], pairs._numbers("surprise"))
    return best[pairs._columns["itemset"]]


def pair_rules_of(pairs: Results) -> Rules:
    """Results of two items as rules, in the same order. An itemset gives the rule from its first item to its second."""
    if isinstance(pairs, Rules):
        return pairs
    metadata, sets = pairs._metadata, pairs._sets_of("items").widened()
    sets_and_items, links = with_subsets(sets, available_cores())
    counts = np.concatenate([pairs._counts, metadata.item_counts[sets_and_items.codes[len(sets.codes) :]]])
    without_first, without_second = links[: len(sets.codes)].reshape(-1, 2).T.copy()
    rows = RuleRows(np.arange(len(pairs), dtype=np.uint32), without_second, without_first)
    lattice = Lattice.of(sets_and_items, counts, links, pairs.n_baskets)
    return Rules._in_lattice(lattice, rows, metadata, pairs._baseline)
