"""Plots of itemsets and rules. Each draws the best few, and says so."""

from collections.abc import Callable
from typing import Any

import numpy as np
import plotly.graph_objects as go

from basketry._util.display import cell_text, counted
from basketry._util.statistics import may_be_chance
from basketry._util.validation import check_whole
from basketry.engine.arrays.sets import Array
from basketry.errors import SettingError
from basketry.patterns.affinities import first_items
from basketry.patterns.ordering import top
from basketry.patterns.set_table import SetTable
from basketry.plots import colours, graph, grouped, heatmap, network, style
from basketry.plots.ranked_pairs import ALPHA, RankedPairs

#: The grouped matrix sums up this many of the best rules. With all of a large result, weak rules would decide it.
_RULES_GROUPED = 1000


def plot_results(results: SetTable, kind: str | None, n: int | None) -> go.Figure:
    check_whole("n", n)
    kinds = [name for name in _PLOTS if name not in ("scatter", "grouped") or results.noun == "rule"]
    kind = kind or kinds[0]
    if kind not in kinds:
        raise SettingError(f"A plot of {results.noun}s is one of {', '.join(map(repr, kinds))}, not {kind!r}.")
    if (
        kind in ("network", "heatmap")
        and (lengths := results.numbers("length")).max(initial=0) > 2
        and 2 not in lengths
    ):
        kind = "grouped" if kind == "heatmap" and "grouped" in kinds else "graph"  # There is no pair to draw.
    draw, usual_n = _PLOTS[kind]
    return draw(results, n or usual_n)


def _best(results: SetTable, n: int) -> tuple[SetTable, list[str], str]:
    """The best results, each in words, and a sentence on which they are."""
    by = results.sorted_by or results.default_order
    best = top(results, n, by)
    sides = [map(cell_text, best.metadata.catalogue.python_lists(best.sets_of(name))) for name in best.label_columns]
    return (
        best,
        [" → ".join(texts) for texts in zip(*sides, strict=True)],
        _which(len(best), len(results), results.noun, by),
    )


def _which(n_drawn: int, n_all: int, noun: str, by: str) -> str:
    if not n_all:
        return f"There are no {noun}s to draw"
    return (
        f"All {counted(n_all, noun)}" if n_drawn == n_all else f"The top {n_drawn:,} of {counted(n_all, noun)}, by {by}"
    )


def _with_key(which: str, key: str, n_drawn: int) -> str:
    """A subtitle, with a sentence on how to read the figure unless that is empty."""
    return f"{which}. {key}" if n_drawn else which


def _bars(results: SetTable, n: int) -> go.Figure:
    best, names, which = _best(results, n)
    if value := results.metadata.settings.value:
        measure, title, axis = "value", "The most valuable itemsets", {"title": value.capitalize(), "tickformat": ",~r"}
    else:
        title = "The commonest itemsets" if results.noun == "itemset" else "The strongest rules"
        measure, axis = "support", {"title": "Share of baskets", "tickformat": ".2~%"}
    bars = go.Bar(
        x=best.numbers(measure),
        orientation="h",
        marker_color=colours.ACCENT,
        texttemplate="%{x:,.0f}" if value else "%{x:.3~p}",
        textposition="auto",
        hovertext=_described(best, names),
        hoverinfo="text",
    )
    ticks = {
        "tickvals": list(range(len(best))),
        "ticktext": [style.wrapped(name, 26) for name in names],
        "ticklabelstandoff": 6,
    }
    return style.figure(
        [bars],
        title,
        which,
        130 + 32 * len(best),
        xaxis=axis,
        yaxis={"autorange": "reversed", "showgrid": False, **ticks},
    )


def _scatter(rules: SetTable, n: int) -> go.Figure:
    best, names, which = _best(rules, n)
    support, confidence, lift = (best.numbers(name)[::-1] for name in ("support", "confidence", "lift"))
    hover = [
        f"{style.wrapped(name, 50, None)}<br>{count:,} baskets, confidence {share:.0%}, lift {ratio:.2f}"
        for name, count, share, ratio in zip(names[::-1], best.counts[::-1], confidence, lift, strict=True)
    ]
    marker = {
        "color": lift,
        "size": 7,
        "opacity": 0.85,
        "line": {"width": 0.5, "color": colours.ACCENT},
        **_colours("Lift", lift),
    }
    return style.figure(
        [go.Scatter(x=support, y=confidence, mode="markers", marker=marker, hovertext=hover, hoverinfo="text")],
        "How common, and how sure",
        which,
        460,
        xaxis={"title": "Support: share of all baskets", "tickformat": ".2~%"},
        yaxis={"title": "Confidence", "tickformat": ".0%"},
    )


def _network(results: SetTable, n: int) -> go.Figure:
    pairs = RankedPairs.of(results)
    n, key = min(n, pairs.n_ties), "A thicker line is more baskets"
    which = _which(n, pairs.n_ties, "pair", pairs.by)
    if pairs.is_tested and n:
        which += f", of which {may_be_chance(ALPHA)}"
    elif pairs.is_tested and len(pairs.codes):
        which = f"None of {counted(len(pairs.codes), 'pair')} stands out from chance"
    return network.draw(pairs, n, _with_key(which, key, n))


def _heatmap(results: SetTable, n: int) -> go.Figure:
    pairs = RankedPairs.of(results)
    items = first_items(pairs.codes)
    which = _which(len(items[:n]), len(items), "item", f"their best pair's {pairs.by}")
    key = "A pair that is not among the results is blank"
    if pairs.is_real is not None:
        key += f".<br>Bold figures pass the tests, and {may_be_chance(ALPHA)}"
    return heatmap.draw(pairs, items[:n], _with_key(which, key, len(items)))


def _colours(title: str, values: Array) -> dict[str, Any]:
    """A colour scale that a few extreme values do not wash out."""
    finite = values[np.isfinite(values)]
    low, high = np.quantile(finite, [0, 0.95]) if len(finite) else (0, 1)
    ticks = style.round_ticks(low, high)
    low, high = ticks[0], ticks[-1]
    texts = [f"{tick:,g}{'+' if tick == high and (finite > high).any() else ''}" for tick in ticks]
    bar = {"title": title, "thickness": 10, "outlinewidth": 0, "tickvals": ticks, "ticktext": texts}
    return {"colorscale": colours.SCALE, "cmin": low, "cmax": high, "colorbar": bar}


def _graph(results: SetTable, n: int) -> go.Figure:
    best, names, which = _best(results, n)
    marker = _dots(best.counts, best.numbers(_lift_column(best)) if best.noun == "rule" else None, _lift_column(best))
    if "colorbar" in marker:  # The right side has the labels of consequents.
        marker["colorbar"] |= {"orientation": "h", "y": 0, "yanchor": "top", "len": 260, "lenmode": "pixels"}
        marker["colorbar"]["title"] = {"text": marker["colorbar"]["title"], "side": "bottom"}
    return graph.draw(
        best, _described(best, names), marker, _with_key(which, "A larger dot is more baskets", len(best))
    )


def _grouped(rules: SetTable, n: int) -> go.Figure:
    best, names, which = _best(rules, _RULES_GROUPED)
    cells = grouped.cells_of(best, n)
    sizes, lifts = np.array([len(rows) for rows in cells.rules], int), best.numbers(_lift_column(best))
    if sizes.sum() < len(best):
        which += f": the {sizes.sum():,} with these consequents"
    marker = _dots(sizes, np.array([np.median(lifts[rows]) for rows in cells.rules]), f"median {_lift_column(best)}")
    return grouped.draw(
        cells, _described(best, names), marker, _with_key(which, "A larger dot is more rules", len(best))
    )


def _lift_column(results: SetTable) -> str:
    return "adjusted_lift" if results.metadata.settings.significant else "lift"


def _described(best: SetTable, names: list[str]) -> list[str]:
    """Each result with its figures, to show under the pointer."""
    texts = [
        f"{style.wrapped(name, 50, None)}<br>{count:,} baskets" for name, count in zip(names, best.counts, strict=True)
    ]
    if best.noun != "rule":
        return texts
    lift = _lift_column(best)
    figures = zip(texts, best.numbers("confidence"), best.numbers(lift), strict=True)
    return [f"{text}, confidence {share:.0%}, {lift.replace('_', ' ')} {ratio:.2f}" for text, share, ratio in figures]


def _dots(amounts: Array, shades: Array | None, shade_name: str) -> dict[str, Any]:
    """Markers whose areas follow some amounts, down to a size whose colour can still be seen."""
    sizes = np.maximum(8, 22 * np.sqrt(amounts / amounts.max(initial=1)))
    marker = {"size": sizes, "line": {"width": 0.7, "color": colours.ACCENT}, "opacity": 1}
    if shades is None or not len(shades):
        return {**marker, "color": colours.ACCENT}
    return {**marker, "color": shades, **_colours(shade_name.replace("_", " ").capitalize(), shades)}


#: Each kind of plot, the default first, with how many results, pairs, items or groups it draws unless told.
_PLOTS: dict[str, tuple[Callable[[SetTable, int], go.Figure], int]] = {
    "scatter": (_scatter, 1000),
    "bars": (_bars, 20),
    "network": (_network, 30),
    "heatmap": (_heatmap, 20),
    "graph": (_graph, 20),
    "grouped": (_grouped, 20),
}
