"""The pairs of items that analyses start from. They are rules in both directions."""

from basketry._util.resources import Resources
from basketry.analysis.shop import Shop
from basketry.data.basket_data import BasketData
from basketry.mining.rule_request import RuleRequest, from_low_count
from basketry.mining.rules import PAIR_BYTES
from basketry.mining.thresholds import Threshold, least_count
from basketry.mining.top import answer
from basketry.patterns.metadata import SearchSettings
from basketry.patterns.rule_table import RuleTable
from basketry.patterns.significance import check_test, significant


def pair_rules(
    baskets: BasketData, resources: Resources, min_count: int | None, *, floor: int, across: str | None = None
) -> RuleTable:
    """Every rule between two items that are in `min_count` baskets: by default `floor`, or more if memory is short."""
    level = None if across is None else baskets.catalogue.level(across, "across")
    request = RuleRequest.for_analysis(baskets, SearchSettings(min_len=2, max_len=2, across=level), resources)
    if min_count is None:
        return from_low_count(request, floor, PAIR_BYTES)
    return answer(request, Threshold(min_count=min_count))


def real_pairs(shop: Shop, min_count: int | None, alpha: float, across: str | None = None) -> RuleTable:
    """The rules between two products that pass at a false discovery rate of `alpha`, most surprising first."""
    check_test(alpha)
    pairs = pair_rules(shop.baskets, shop.resources, min_count, floor=least_count(len(shop.baskets)), across=across)
    return significant(pairs, alpha, "fdr")
