"""Mining: thresholds, threads, memory limits and progress around the engine."""

from basketry.mining.itemsets import count_itemsets, mine_itemsets
from basketry.mining.rules import mine_rules

__all__ = ["count_itemsets", "mine_itemsets", "mine_rules"]
