"""The network of pairs, coloured by theme and laid out so that no two labels overlap."""

import math

import networkx as nx
import numpy as np
import plotly.graph_objects as go

from basketry.engine.arrays.sets import Array
from basketry.patterns.communities import Theme, find_themes
from basketry.plots import colours, style
from basketry.plots.ranked_pairs import ALPHA, RankedPairs

#: The grid's columns, and the pixels of a cell. They are fixed, since labels would not shrink with the figure.
_COLUMNS, _CELL_WIDTH, _CELL_HEIGHT = 6, 160, 68
#: Plotly answers the pointer only at points, so a line has unseen ones this many pixels apart.
_HOVER_STEP = 5
#: Once the colours are used up, themes differ by shape too.
_SHAPES = ("circle", "diamond", "square", "triangle-up")
_HIDDEN_AXIS = {"visible": False, "fixedrange": True}


def draw(pairs: RankedPairs, n: int, subtitle: str) -> go.Figure:
    edges = pairs.codes[:n].tolist()
    places = _grid_positions(edges)
    x, y = np.array(list(places.values())).reshape(-1, 2).T
    traces, colour_of = [], dict[int, str]()
    themes = _themes_among(pairs, set(places))
    for number, theme in enumerate(themes):
        turn, place = divmod(number, len(colours.THEME_COLOURS))
        marker = {"color": colours.THEME_COLOURS[place], "symbol": _SHAPES[turn % len(_SHAPES)]}
        traces.append(_nodes(pairs, theme, places, marker))
        colour_of |= dict.fromkeys(theme.codes, colours.THEME_COLOURS[place])
    if others := [code for code in places if code not in colour_of]:
        traces.append(_nodes(pairs, Theme("No theme", others), places, {"color": colours.MUTED}))
    lines = []
    for (first, second), count in zip(edges, pairs.counts, strict=False):
        colour = colour_of.get(first) if colour_of.get(first) == colour_of.get(second) else None
        width = 1 + 4 * count / max(1, pairs.counts[:n].max())
        line = style.segments([(places[first], places[second])], width=width, color=colour or colours.MUTED)
        lines.append(line.update(opacity=0.4, showlegend=False))
    n_columns = max(_COLUMNS - 1, x.max(initial=0)) + 1.2
    return style.figure(
        [*lines, _points_along(pairs, [(places[first], places[second]) for first, second in edges]), *traces],
        "What goes with what",
        subtitle,
        round(170 + _CELL_HEIGHT * y.max(initial=0) + 20 * math.ceil(len(traces) / 3)),
        width=round(_CELL_WIDTH * n_columns),
        showlegend=bool(themes),
        legend={"orientation": "h", "y": 0, "yanchor": "top", "itemsizing": "constant", "itemclick": False},
        hovermode="closest",
        hoverdistance=2 * _HOVER_STEP,
        xaxis={**_HIDDEN_AXIS, "range": [-0.6, n_columns - 0.6]},
        yaxis={**_HIDDEN_AXIS, "range": [y.max(initial=0) + 0.8, -0.3]},
    )


def _themes_among(pairs: RankedPairs, drawn: set[int]) -> list[Theme]:
    """The themes of all the significant pairs, cut down to the items that are drawn."""
    found = find_themes(pairs.real, ALPHA) if drawn and pairs.real is not None else []
    cut = (Theme(name, [code for code in codes if code in drawn]) for name, codes in found)
    return [theme for theme in cut if theme.codes]


def _nodes(
    pairs: RankedPairs, theme: Theme, places: dict[int, tuple[float, float]], marker: dict[str, str]
) -> go.Scatter:
    labels, counts = pairs.rules.metadata.catalogue.labels, pairs.rules.metadata.item_counts
    sizes = 8 + 14 * np.sqrt(counts[theme.codes] / counts[list(places)].max(initial=1))
    return go.Scatter(
        x=[places[code][0] for code in theme.codes],
        y=[places[code][1] for code in theme.codes],
        name=style.wrapped(theme.name, 36, 1),
        mode="markers+text",
        marker={**marker, "size": sizes, "opacity": 1, "line": {"color": "white", "width": 1.5}},
        text=[style.wrapped(labels[code], 20) for code in theme.codes],
        textposition="bottom center",
        textfont={"size": 11, "shadow": "0 0 3px white, 0 0 3px white, 0 0 3px white"},
        hovertext=[f"{style.wrapped(labels[code], 40, None)}<br>{counts[code]:,} baskets" for code in theme.codes],
        hoverinfo="text",
    )


def _points_along(pairs: RankedPairs, ends: list[tuple[tuple[float, float], tuple[float, float]]]) -> go.Scatter:
    """Unseen points that name each line's pair. They stop short of its ends, where the items answer."""
    points: list[Array] = []
    texts = []
    for row, (start, end) in enumerate(np.array(ends)):
        n_steps = round(np.hypot(*((end - start) * (_CELL_WIDTH, _CELL_HEIGHT))) / _HOVER_STEP)
        along = np.linspace(start, end, n_steps + 1)[3:-3]
        points.extend(along)
        texts += [pairs.described(row)] * len(along)
    x, y = np.array(points).reshape(-1, 2).T
    return go.Scatter(
        x=x, y=y, mode="markers", marker_size=1, opacity=0, hovertext=texts, hoverinfo="text", showlegend=False
    )


def _grid_positions(edges: list[list[int]]) -> dict[int, tuple[float, float]]:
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
