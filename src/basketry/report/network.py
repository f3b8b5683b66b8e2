"""Laying out a network so that no two labels overlap."""

import math

import networkx as nx
import numpy as np

_COLUMNS = 6


def grid_positions(edges: list[list[int]]) -> dict[int, tuple[float, float]]:
    """A cell of a staggered grid for each node. Connected groups are set side by side, largest first."""
    graph, places = nx.Graph(edges), {}
    depths = np.zeros(_COLUMNS, int)  # how far down each column is filled
    for nodes in sorted(nx.connected_components(graph), key=len, reverse=True):
        n_cells = len(nodes) if len(nodes) < 5 else 2 * len(nodes)
        width = min(_COLUMNS, max(2, math.isqrt(n_cells)))
        height = math.ceil(n_cells / width)
        left = min(range(_COLUMNS - width + 1), key=lambda column: depths[column : column + width].max())
        top = depths[left : left + width].max()
        depths[left : left + width] = top + height
        for node, (x, y) in _snap(graph.subgraph(sorted(nodes)), width, height).items():
            places[node] = (left + x, top + y)
    return places


def _snap(graph: nx.Graph, width: int, height: int) -> dict[int, tuple[float, float]]:
    """Move each node of a spring layout to the nearest free cell, the best connected first."""
    sprung = nx.spring_layout(graph, seed=0, iterations=150)
    points = np.array(list(sprung.values()))
    points = (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-9) * (width - 1, height - 1)
    # Staggering keeps an edge from running through the nodes between its ends.
    stagger = 0.25 if width > 2 else 0
    free = [(x + stagger * (y % 2), y + stagger * (x % 2)) for y in range(height) for x in range(width)]
    places = {}
    for node, point in sorted(zip(sprung, points, strict=True), key=lambda pair: -graph.degree[pair[0]]):
        places[node] = free.pop(int(np.hypot(*(np.array(free) - point).T).argmin()))
    return places
