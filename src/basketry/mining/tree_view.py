"""The arrays behind an `FPTree`, which its nodes and its header table share."""

from functools import cached_property
from typing import Any

import numpy as np

from basketry._util.sorting import sort_order
from basketry.data.basket_data import BasketData
from basketry.engine.arrays.sets import Array, Sets
from basketry.engine.fpgrowth.root import build_whole_tree, frequent_items


class TreeView:
    """The engine's tree of some baskets. A rank is a frequent item's place in the header table."""

    def __init__(self, baskets: BasketData, min_count: int) -> None:
        self.catalogue, self.item_counts, self.n_baskets = baskets.catalogue, baskets.item_counts, len(baskets)
        self.ranked = frequent_items(baskets.item_counts, min_count)
        self.tree = build_whole_tree(baskets.sets, baskets.weights, self.ranked, len(baskets.catalogue))
        self._chains: dict[int, Array] = {}

    @cached_property
    def items(self) -> list[Any]:
        """The label of each rank."""
        return self.catalogue.column(self.ranked).to_list()

    @cached_property
    def children(self) -> Sets:
        return self.tree.children()

    def chain(self, rank: int) -> Array:
        """An item's nodes from left to right. The engine keeps them in the order of the baskets, so they are sorted."""
        if rank not in self._chains:
            nodes = np.arange(*self.tree.header[rank : rank + 2].tolist())
            above = self._prefixes(nodes)
            paths = Sets.from_lengths(above.lengths() + 1, np.insert(above.codes, above.offsets[1:], rank))
            self._chains[rank] = nodes[sort_order(np.zeros(len(nodes)), [paths])]
        return self._chains[rank]

    def conditional_base(self, code: int) -> BasketData:
        """A frequent item's conditional pattern base, as weighted baskets."""
        nodes = self.chain(int(np.flatnonzero(self.ranked == code)[0]))
        above, weights = self._prefixes(nodes), self.tree.nodes.rows["tally"][nodes].view(np.int64)
        return BasketData(Sets(above.offsets, self.ranked[above.codes]), weights, self.catalogue)

    def _prefixes(self, nodes: Array) -> Sets:
        """For each of some nodes, the ranks of the items on the path above it."""
        starts = self.tree.nodes.rows["start"][nodes].astype(np.int64)
        return Sets.from_ranges(self.tree.nodes.paths, starts, starts + self.tree.nodes.rows["depth"][nodes])
