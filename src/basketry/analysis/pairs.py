"""The pairs of items that analyses start from. They are rules in both directions."""

from dataclasses import replace

from basketry._util.resources import Resources
from basketry._util.validation import check_between
from basketry.analysis.shop import Shop
from basketry.data.basket_data import BasketData
from basketry.errors import TooManyResults
from basketry.mining.rules import search_rules
from basketry.mining.thresholds import Threshold
from basketry.patterns.metadata import SearchSettings
from basketry.patterns.rule_table import RuleTable
from basketry.patterns.significance import significant

#: Fewer baskets than this cannot make a pair significant among thousands of others.
_MIN_COUNT = 5
#: A pair in fewer than one basket in 15,000 is not worth a merchant's time, however sure it is.
_LEAST_SHARE = 1 / 15_000
#: Where the pairs at that count would take more than this, the commonest so many rules are the candidates.
_PAIR_BYTES, _CANDIDATE_RULES = 400_000_000, 1_000_000


def pair_rules(
    baskets: BasketData, resources: Resources, min_count: int | None, *, floor: int, across: str | None = None
) -> RuleTable:
    """Every rule between two items that are in `min_count` baskets: by default `floor`, or more if memory is short."""
    level = None if across is None else baskets.catalogue.level(across, "across")
    settings = SearchSettings(min_len=2, max_len=2, across=level)
    if min_count is not None:
        return search_rules(baskets, Threshold(min_count=min_count), settings, resources)
    limits = resources.within(_PAIR_BYTES)
    try:
        return replace(search_rules(baskets, Threshold(min_count=floor), settings, limits), resources=resources)
    except TooManyResults:
        n_rules = max(1, round(_CANDIDATE_RULES * limits.max_bytes / _PAIR_BYTES))
        return search_rules(baskets, Threshold(top=n_rules), settings, resources)


def least_count(baskets: BasketData) -> int:
    """The number of baskets below which a pair can be neither told from chance nor worth acting on."""
    return max(_MIN_COUNT, round(len(baskets) * _LEAST_SHARE))


def real_pairs(shop: Shop, min_count: int | None, alpha: float, across: str | None = None) -> RuleTable:
    """The significant rules between two products, most surprising first."""
    check_between("alpha", alpha, 0, 1)
    pairs = pair_rules(shop.baskets, shop.resources, min_count, floor=least_count(shop.baskets), across=across)
    return significant(pairs, alpha)
