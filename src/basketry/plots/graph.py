"""A graph of items and the rules or itemsets that hold them.

It is drawn in columns, with a line of its own for each label. A spring layout knots up around the bestsellers, which
are in most rules.
"""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from basketry.engine.arrays.sets import Array, Sets
from basketry.patterns.set_table import SetTable
from basketry.plots import colours, style

_LINE_HEIGHT = 26
#: Rounds of moving each node to the mean of its neighbours. Crossings hardly fall after a few.
_SWEEPS = 8
#: An edge is an S through this many points, so that it leaves and meets its nodes level.
_ALONG = np.linspace(0, 1, 17)
_EASED = _ALONG**2 * (3 - 2 * _ALONG)


def draw(best: SetTable, hover: list[str], marker: dict[str, Any], subtitle: str) -> go.Figure:
    """Items on the left, a dot for each result, and for rules their consequents on the right."""
    sides = [best.sets_of(name) for name in best.label_columns]
    heights, item_heights = _untangled(sides)
    edges, labels, axes = [], [], {}
    for sets, items, x, axis in zip(sides, item_heights, (-1, 1), ("y", "y2"), strict=False):
        codes, own = np.unique(sets.codes, return_inverse=True)
        edges.append(_curves(x, items[own], heights[sets.owners()]))
        names = [best.metadata.catalogue.labels[code] for code in codes]
        counts = best.metadata.item_counts[codes]
        texts = [f"{style.plain(name)}<br>{count:,} baskets" for name, count in zip(names, counts, strict=True)]
        dots = {"size": 7, "color": colours.INK, "symbol": "square"}
        labels.append(
            go.Scatter(
                x=[x] * len(codes), y=items, yaxis=axis, mode="markers", marker=dots, hovertext=texts, hoverinfo="text"
            )
        )
        # As tick labels, names get the room that they need at any width.
        axes[axis.replace("y", "yaxis")] = {
            "tickvals": items,
            "ticktext": [style.wrapped(name, 34, 1) for name in names],
            "range": [1, 0],
            "ticklabelstandoff": 4,
            **({"overlaying": "y", "side": "right"} if x > 0 else {}),
            **dict.fromkeys(["showgrid", "zeroline"], False),
            **dict.fromkeys(["automargin", "fixedrange"], True),
        }
    nodes = go.Scatter(x=[0] * len(best), y=heights, mode="markers", marker=marker, hovertext=hover, hoverinfo="text")
    headings = ["Antecedent", "Rule", "Consequent"] if len(sides) == 2 else ["Item", "Itemset"]
    across = {
        "tickvals": [-1, 0, 1][: len(headings)],
        "ticktext": headings if len(best) else [""] * len(headings),
        "tickfont": {"color": colours.MUTED},
        "range": [-1.03, 1.03 if len(sides) == 2 else 0.1],
        "side": "top",
        "showgrid": False,
        "fixedrange": True,
    }
    n_lines = max(len(best), *map(len, item_heights), 4)
    title = f"Items and their {best.noun}s"
    height = 180 + _LINE_HEIGHT * n_lines
    margin = {"t": 95, "b": 85}
    heading = {"title_y": 1 - 24 / height, "title_yref": "container"}
    return style.figure(
        [*edges, *labels, nodes], title, subtitle, height, xaxis=across, margin=margin, **heading, **axes
    )


def _untangled(sides: list[Sets]) -> tuple[Array, list[Array]]:
    """The height of each result, and of each side's distinct items, from 0 to 1 and with few edges crossing."""
    items = [np.unique(sets.codes, return_inverse=True)[1] for sets in sides]
    owners = [sets.owners() for sets in sides]
    heights = _spread(np.arange(sides[0].size))
    for _ in range(_SWEEPS):
        item_heights = [_spread(_means(own, heights[rows])) for own, rows in zip(items, owners, strict=True)]
        pulls = [_means(rows, at[own]) for own, rows, at in zip(items, owners, item_heights, strict=True)]
        heights = _spread(np.sum(pulls, axis=0))
    return _spread(*pulls), item_heights  # Rules with the same consequent end up together.


def _means(groups: Array, values: Array) -> Array:
    return np.bincount(groups, values) / np.bincount(groups)


def _spread(*keys: Array) -> Array:
    """Even steps between 0 and 1, in order of the last key, and then of those before it."""
    return (np.argsort(np.lexsort(keys)) + 0.5) / max(1, len(keys[0]))


def _curves(x: int, starts: Array, ends: Array) -> go.Scatter:
    """Edges from items at `x` to results at 0, as one trace with a gap after each."""
    xs = np.tile(np.append(x * (1 - _ALONG), np.nan), len(starts))
    ys = starts[:, None] + (ends - starts)[:, None] * np.append(_EASED, np.nan)
    line = {"width": 1.2, "color": "rgba(69,162,147,0.55)"}
    return go.Scatter(x=xs, y=ys.ravel(), mode="lines", line=line, hoverinfo="skip")
