"""Frequent itemsets, as a result."""

from basketry.engine.expansion import Listing
from basketry.engine.sets import Array, Sets
from basketry.origin import Origin
from basketry.results import Results

_NOUNS = {"all": "itemset", "closed": "closed itemset", "maximal": "maximal itemset", "generators": "generator"}


class Itemsets(Results):
    """Sets of items with the number of baskets that hold each. `mine_itemsets` makes them.

    Columns: `items`, `count` and `support`. `top` and `filter` also know `length`.
    """

    noun = "itemset"
    default_order = "count"
    set_columns = ("items",)

    def __init__(self, listing: Listing, origin: Origin) -> None:
        self.sets, self.counts = listing
        self.origin = origin

    def usual_columns(self) -> list[str]:
        return ["items", "count", "support"]

    def number_columns(self) -> list[str]:
        return ["count", "support", "length"]

    def sets_of(self, column: str) -> Sets:
        return self.sets

    def _keep_rows(self, rows: Array) -> None:
        if len(rows) < len(self):  # Rules that are made from these then say that they may not be all.
            self.origin = self.origin.with_settings(selected=True)
        self.sets, self.counts = self.sets.take(rows), self.counts[rows]

    def _compute(self, name: str) -> Array:
        return self.counts / self.n_baskets if name == "support" else self.sets.lengths()

    def _described_noun(self) -> str:
        return _NOUNS[self.origin.settings["kind"]]
