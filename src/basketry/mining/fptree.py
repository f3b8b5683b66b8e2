"""The engine's FP-tree, for a person to walk: header table, nodes, conditional bases and trees."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from basketry._util.display import counted, for_stdout, printable
from basketry._util.validation import check_whole
from basketry.data.basket_data import BasketData
from basketry.engine.arrays.sets import offsets_of
from basketry.errors import SettingError
from basketry.mining import mine_itemsets
from basketry.mining.thresholds import Threshold
from basketry.mining.tree_view import TreeView
from basketry.reading import as_baskets

#: Unless a depth is given, a tree is shown as deep as keeps it within this many nodes.
_NODES_SHOWN = 60


class FPTree:
    """The FP-tree of some baskets: their frequent items, commonest first, with shared prefixes merged.

    With no threshold it takes the count that `mine_itemsets` would choose.

    Args:
        data: Baskets, or anything that `read` takes.
        min_support: The least share of the baskets that must hold an item, in (0, 1].
        min_count: The same, as a number of baskets.

    Attributes:
        n_baskets: The number of baskets, which is the root's count.
        min_count: The threshold that was used.

    Example:
        >>> import basketry as bk
        >>> tree = bk.FPTree([["tea", "jam"], ["tea", "jam", "bread"], ["tea"]], min_count=2)
        >>> tree.header
        [tea: 3, jam: 2]
        >>> tree.root.show()
        root
        `-- tea: 3
            `-- jam: 2
    """

    def __init__(self, data: Any, min_support: float | None = None, *, min_count: int | None = None) -> None:
        threshold, baskets = Threshold(min_support, min_count), as_baskets(data)
        self.n_baskets = len(baskets)
        self.min_count = threshold.count(len(baskets)) if threshold.is_fixed else mine_itemsets(baskets).min_count
        self._view = TreeView(baskets, self.min_count)

    def __len__(self) -> int:
        """The number of nodes, the root apart."""
        return len(self._view.tree.parent)

    def __repr__(self) -> str:
        sizes = f"{counted(len(self), 'node')} for {counted(len(self._view.ranked), 'frequent item')}"
        return f"FP-tree: {sizes} in {counted(self.n_baskets, 'basket')}, min_count={self.min_count}"

    @property
    def root(self) -> "Node":
        """The node that every basket's path starts from."""
        return Node(self._view, 0)

    @cached_property
    def header(self) -> list["HeaderEntry"]:
        """The header table, commonest item first. Items with equal counts are in order of label."""
        return [HeaderEntry(self._view, rank) for rank in range(len(self._view.ranked))]

    def conditional_base(self, item: Any) -> list[tuple[list[Any], int]]:
        """The path above each of an item's nodes, with that node's count. Empty paths are left out.

        Raises:
            SettingError: The item is unknown or not frequent.

        Example:
            >>> import basketry as bk
            >>> tree = bk.FPTree([["tea", "jam"], ["tea", "jam", "bread"], ["tea"]], min_count=2)
            >>> tree.conditional_base("jam")
            [(['tea'], 2)]
        """
        base = self._base(item)
        paths = zip(base.catalogue.python_lists(base.sets), base.weights.tolist(), strict=True)
        return [(path, count) for path, count in paths if path]

    def conditional_tree(self, item: Any) -> "FPTree":
        """The FP-tree of an item's conditional base, at the same threshold.

        Raises:
            SettingError: The item is unknown or not frequent.

        Example:
            >>> import basketry as bk
            >>> tree = bk.FPTree([["tea", "jam"], ["tea", "jam", "bread"], ["tea"]], min_count=2)
            >>> tree.conditional_tree("jam").header
            [tea: 2]
        """
        return FPTree(self._base(item), min_count=self.min_count)

    def show(self, depth: int | None = None) -> None:
        """Print the header table, and the nodes down to `depth`; by default, as deep as 60 nodes allow.

        Example:
            >>> import basketry as bk
            >>> tree = bk.FPTree([["tea", "jam"], ["tea", "jam", "bread"], ["tea"]], min_count=2)
            >>> tree.show()  # doctest: +ELLIPSIS
            FP-tree: 2 nodes for 2 frequent items in 3 baskets, min_count=2
            ...
        """
        print(for_stdout(self.to_text(depth)))

    def to_text(self, depth: int | None = None) -> str:
        """What `show` prints.

        Example:
            >>> import basketry as bk
            >>> tree = bk.FPTree([["tea", "jam"], ["tea", "jam", "bread"], ["tea"]], min_count=2)
            >>> tree.to_text().splitlines()[-1]
            '    `-- jam: 2'
        """
        header = [f"  {printable(entry.item)}: {entry.count}" for entry in self.header[:_NODES_SHOWN]]
        if len(self.header) > _NODES_SHOWN:
            header.append(f"  and {counted(len(self.header) - _NODES_SHOWN, 'more item')}")
        return "\n".join([repr(self), "", "Header table", *header, "", self.root.to_text(depth)])

    def to_dot(self, depth: int | None = None) -> str:
        """The tree as Graphviz text. Dashed arrows link the nodes of one item.

        Example:
            >>> import basketry as bk
            >>> tree = bk.FPTree([["tea", "jam"], ["tea", "jam", "bread"], ["tea"]], min_count=2)
            >>> tree.to_dot().splitlines()[0]
            'digraph fptree {'
        """
        nodes, left_out = self.root.outline(depth)
        lines = ["digraph fptree {", "  node [shape=box, style=rounded];"]
        for node in nodes:
            text = str(node).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
            lines.append(f'  n{node.index} [label="{text}"];')
            if node.parent is not None:
                lines.append(f"  n{node.parent.index} -> n{node.index};")
        for node, following in item_links(nodes):
            lines.append(f"  n{node.index} -> n{following.index} [style=dashed, color=gray, constraint=false];")
        return "\n".join([*lines, *([f'  label="{left_out}";'] if left_out else []), "}"])

    def plot(self, depth: int | None = None) -> Any:
        """A Plotly figure of the nodes, with the header table's links.

        Example:
            >>> import basketry as bk
            >>> tree = bk.FPTree([["tea", "jam"], ["tea", "jam", "bread"], ["tea"]], min_count=2)
            >>> tree.plot().write_html("tree.html")
        """
        from basketry.plots.tree import plot_tree

        nodes, left_out = self.root.outline(depth)
        return plot_tree(nodes, list(item_links(nodes)), self.header, self.min_count, left_out)

    def _base(self, item: Any) -> BasketData:
        view = self._view
        code = view.catalogue.require([item], "item")[0]
        if view.item_counts[code] < self.min_count:
            held = counted(int(view.item_counts[code]), "basket")
            raise SettingError(f"{item!r} is not in this tree: it is in {held}, and min_count is {self.min_count}.")
        return view.conditional_base(code)


@dataclass(frozen=True, repr=False)
class Node:
    """An item at the end of a path from the root, with the number of baskets that begin with that path."""

    view: TreeView
    index: int

    def __repr__(self) -> str:
        return f"{printable(self.item)}: {self.count}" if self.index else "root"

    @property
    def item(self) -> Any:
        """None at the root."""
        return self.view.items[self._rank] if self.index else None

    @property
    def count(self) -> int:
        """The baskets that begin with the path to this node."""
        return int(self.view.tree.nodes.rows["tally"][self.index]) if self.index else self.view.n_baskets

    @property
    def depth(self) -> int:
        """The number of items on that path."""
        return int(self.view.tree.nodes.rows["depth"][self.index]) + 1 if self.index else 0

    @property
    def parent(self) -> "Node | None":
        """None at the root."""
        return Node(self.view, int(self.view.tree.parent[self.index - 1])) if self.index else None

    @property
    def children(self) -> list["Node"]:
        """In the order of the header table."""
        return [Node(self.view, index) for index in self.view.children.slice(self.index, self.index + 1).codes.tolist()]

    @property
    def next(self) -> "Node | None":
        """The next node of the same item, from left to right."""
        if not self.index:
            return None
        chain = self.view.chain(self._rank)
        following = int(np.argmax(chain == self.index)) + 1
        return Node(self.view, int(chain[following])) if following < len(chain) else None

    def show(self, depth: int | None = None) -> None:
        """Print this node and those below it."""
        print(for_stdout(self.to_text(depth)))

    def to_text(self, depth: int | None = None) -> str:
        """What `show` prints."""
        nodes, left_out = self.outline(depth)
        last_children = {node.parent: node for node in nodes}
        lines, indents = [str(self)], {self: ""}
        for node in nodes[1:]:
            indent, is_last = indents[node.parent or self], last_children[node.parent] == node
            lines.append(f"{indent}{'`--' if is_last else '|--'} {node}")
            indents[node] = indent + ("    " if is_last else "|   ")
        return "\n".join([*lines, left_out] if left_out else lines)

    def outline(self, depth: int | None = None) -> tuple[list["Node"], str]:
        """The nodes to draw from here down, parents first, and a sentence on any that are left out."""
        check_whole("depth", depth, lowest=0)
        levels = [np.array([self.index])]
        while len(below := self.view.children.take(levels[-1]).codes):
            levels.append(below)
        n_within = offsets_of(np.array([len(level) for level in levels[1:]]))
        widest = None if depth is not None else _NODES_SHOWN
        depth = max(1, int(np.count_nonzero(n_within[1:] <= _NODES_SHOWN))) if depth is None else depth
        nodes, waiting = [], [self]
        while waiting:
            nodes.append(node := waiting.pop())
            if node.depth < self.depth + depth:
                waiting.extend(reversed(node.children[:widest]))
        n_hidden = int(n_within[-1]) - (len(nodes) - 1)
        hidden = f"{n_hidden:,} of {counted(int(n_within[-1]), 'node')} left out"
        return nodes, f"Shown to depth {depth} of {len(levels) - 1}: {hidden}." if n_hidden else ""

    @property
    def _rank(self) -> int:
        return int(np.searchsorted(self.view.tree.header, self.index, side="right")) - 1


@dataclass(frozen=True, repr=False)
class HeaderEntry:
    """A row of the header table: a frequent item, its count, and the way to its nodes."""

    view: TreeView
    rank: int

    def __repr__(self) -> str:
        return f"{printable(self.item)}: {self.count}"

    @property
    def item(self) -> Any:
        return self.view.items[self.rank]

    @property
    def count(self) -> int:
        return int(self.view.item_counts[self.view.ranked[self.rank]])

    @property
    def first(self) -> Node:
        """The item's leftmost node; `next` leads from it to the others."""
        return next(self.nodes())

    def nodes(self) -> Iterator[Node]:
        """All of the item's nodes, from left to right."""
        return (Node(self.view, int(index)) for index in self.view.chain(self.rank))

    def show(self) -> None:
        """Print the item and the counts along its chain of nodes."""
        chain = self.view.chain(self.rank)
        counts = [str(count) for count in self.view.tree.nodes.rows["tally"][chain[:_NODES_SHOWN]]]
        more = [f"and {len(chain) - _NODES_SHOWN:,} more"] if len(chain) > _NODES_SHOWN else []
        print(for_stdout(f"{self} in {counted(len(chain), 'node')}: {' -> '.join([*counts, *more])}"))


def item_links(nodes: list[Node]) -> Iterator[tuple[Node, Node]]:
    """Each node of an outline with the next one in it that has the same item."""
    latest: dict[Any, Node] = {}
    for node in nodes:
        if node.item in latest:
            yield latest[node.item], node
        latest[node.item] = node
