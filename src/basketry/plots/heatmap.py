"""The heatmap of pairs: how much more, or less, often than basket sizes would give."""

import numpy as np
import plotly.graph_objects as go

from basketry.engine.arrays.sets import Array
from basketry.patterns.affinities import square_of
from basketry.plots import colours, style
from basketry.plots.ranked_pairs import RankedPairs

#: Cells show their figures up to this many items. With more they would be too small to read.
_MOST_WITH_FIGURES = 24


def draw(pairs: RankedPairs, items: Array, subtitle: str) -> go.Figure:
    items, cells = square_of(items, pairs.codes, pairs.lifts)
    lifts = np.append(pairs.lifts, np.nan)[cells]
    steps = colours.lift_steps(lifts)
    ticks = [f"{step:g}{'+' * bool(step == steps[-1] < np.nanmax(lifts, initial=0))}" for step in steps]
    heatmap = go.Heatmap(
        z=np.log2(np.clip(lifts, steps[0], steps[-1])),  # so that half and twice as often are equally far from 1
        zmin=np.log2(steps[0]),
        zmax=np.log2(steps[-1]),
        customdata=lifts,
        text=[[_figure(pairs, pair) if pair >= 0 else "" for pair in row] for row in cells],
        texttemplate="%{text}" if len(items) <= _MOST_WITH_FIGURES else None,
        textfont_size=10,
        hovertext=[[pairs.described(pair) if pair >= 0 else "" for pair in row] for row in cells],
        hoverinfo="text",
        hoverongaps=False,
        xgap=2,
        ygap=2,
        colorscale=colours.BELOW_AND_ABOVE,
        colorbar={
            "title": pairs.lift_name.capitalize(),
            "thickness": 10,
            "outlinewidth": 0,
            "tickvals": np.log2(steps),
            "ticktext": ticks,
        },
    )
    axis = {
        "tickvals": list(range(len(items))),
        "ticktext": [style.wrapped(pairs.rules.metadata.catalogue.labels[code], 34, 1) for code in items],
        "showgrid": False,
        "tickfont": {"size": 11},
        "ticklabelstandoff": 4,
    }
    return style.figure(
        [heatmap],
        "How much more often than chance",
        subtitle,
        280 + 24 * len(items),
        xaxis={**axis, "tickangle": -45},
        yaxis={**axis, "autorange": "reversed"},
    )


def _figure(pairs: RankedPairs, pair: int) -> str:
    lift = pairs.lifts[pair]
    text = "" if np.isnan(lift) else f"{lift:.{int(lift < 9.95)}f}"
    return f"<b>{text}</b>" if pairs.is_real is not None and pairs.is_real[pair] else text
