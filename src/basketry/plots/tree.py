"""An FP-tree as the textbooks draw it: the header table on the left, and its links through the nodes."""

from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

from basketry.plots import colours, style

_ROW_PIXELS = 24


def plot_tree(
    nodes: Sequence[Any], item_links: Sequence[tuple[Any, Any]], header: Sequence[Any], min_count: int, left_out: str
) -> go.Figure:
    """The nodes of an `FPTree`, parents first, with the links between those of one item, and its header's entries.

    The tree grows to the right, so that each leaf has a line of its own and labels stay legible.
    """
    places: dict[Any, tuple[float, float]] = {}
    row = 0
    for previous, node in zip([None, *nodes], nodes, strict=False):
        row += previous is not None and node.parent != previous
        places[node] = (node.depth, row)
    leftmost = {node.item: node for node in reversed(nodes[1:])}
    entries = [entry for entry in header if entry.item in leftmost]
    last_row = max(row, len(entries) - 1)
    cells = [(-1.0, last_row * rank / max(1, len(entries) - 1)) for rank in range(len(entries))]

    links = [(cell, places[leftmost[entry.item]]) for cell, entry in zip(cells, entries, strict=True)]
    links += [(places[node], places[following]) for node, following in item_links]
    branches = []
    for node in nodes[1:]:
        start, end = places[node.parent or node], places[node]
        branches += [(start, (start[0], end[1])), ((start[0], end[1]), end)]

    def points(
        at: list[tuple[float, float]], things: Sequence[Any], colour: str, position: str, symbol: str
    ) -> go.Scatter:
        return go.Scatter(
            x=[x for x, _ in at],
            y=[y for _, y in at],
            mode="markers+text",
            marker={"color": colour, "size": 9, "symbol": symbol},
            text=[
                "root" if thing.item is None else f"{style.wrapped(thing.item, 24, 1)}: {thing.count:,}"
                for thing in things
            ],
            textposition=position,
            hovertext=[style.plain(thing) for thing in things],
            hoverinfo="text",
        )

    traces = [
        style.segments(links, color="rgba(217,130,43,0.45)", width=1, dash="dot"),
        style.segments(branches, color=colours.MUTED, width=1.2),
        points(cells, entries, colours.WARM, "middle left", "square"),
        points(list(places.values()), nodes, colours.ACCENT, "top center", "circle"),
    ]
    return style.figure(
        traces,
        f"FP-tree at min_count={min_count}",
        f"Dotted links lead from the header table through each item's nodes. {left_out}",
        140 + _ROW_PIXELS * (last_row + 1),
        xaxis={"visible": False, "range": [-2, max(node.depth for node in nodes) + 0.6]},
        yaxis={"visible": False, "range": [last_row + 0.5, -1]},
    )
