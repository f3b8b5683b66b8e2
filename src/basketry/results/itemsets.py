"""Frequent itemsets, as a result."""

from basketry.patterns.itemset_table import ItemsetTable
from basketry.patterns.rows import Itemset
from basketry.patterns.union import unite_itemsets
from basketry.results.set_patterns import SetPatterns


class Itemsets(SetPatterns[ItemsetTable, Itemset]):
    """Sets of items with the number of baskets that hold each. `mine_itemsets` and `mine_valuable` make them.

    Columns: `items`, `count` and `support`, and `value` from `mine_valuable`. `to_polars`, `top` and `filter` also
    know `length`, and with money `sales`, `margin`, `basket_sales` and `basket_margin`.

    Indexing and iteration give named tuples of those columns, and a slice gives `Itemsets`. `in`, `==`, `&`, `|` and
    `-` match itemsets by their labels, also between data sets.

    Example:
        >>> import basketry as bk
        >>> itemsets = bk.mine_itemsets([["tea", "jam"], ["tea", "jam", "bread"], ["tea"]], min_count=2)
        >>> len(itemsets), itemsets.n_baskets, itemsets.min_count
        (3, 3, 2)
        >>> (itemsets - itemsets.top(2))[0]
        Itemset(items=['jam', 'tea'], count=2, support=0.6666666666666666)
    """

    _row = Itemset

    def _united(self, other: ItemsetTable) -> ItemsetTable:
        return unite_itemsets(self._table, other)
