"""The look that all plots share, and labels made safe for Plotly."""

import html
import math
import textwrap
from typing import Any

import plotly.graph_objects as go

from basketry._util.display import printable
from basketry.plots.colours import GRID, INK, MUTED


def round_ticks(low: float, high: float) -> list[float]:
    """A few round numbers, evenly spaced, that span a range."""
    rough = (high - low) / 5 or abs(high) / 5 or 1
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    first = math.floor(low / step)
    return [float(f"{step * at:.12g}") for at in range(first, max(first + 1, math.ceil(high / step)) + 1)]


def plain(text: Any) -> str:
    """Text that Plotly shows as it is. It would otherwise read tags, and formulas between dollar signs."""
    return html.escape(printable(text), quote=False).replace("$", "&#36;")


def wrapped(text: Any, width: int, max_lines: int | None = 2) -> str:
    lines = textwrap.wrap(printable(text), width)
    if max_lines and len(lines) > max_lines:
        lines[max_lines - 1 :] = [" ".join(lines[max_lines - 1 :])[: width - 1] + "…"]
    return "<br>".join(map(plain, lines))


def figure(traces: list[Any], title: str, subtitle: str, height: int, **layout: Any) -> go.Figure:
    axis = {"gridcolor": GRID, "zeroline": False, "automargin": True}
    common = {
        "template": "none",
        "height": height,
        "title": {"text": title, "subtitle": {"text": subtitle, "font": {"color": MUTED}}, "x": 0.01},
        "font": {"family": "system-ui, -apple-system, Segoe UI, Roboto, sans-serif", "color": INK, "size": 12},
        "margin": {"l": 10, "r": 10, "t": 70, "b": 10},
        "showlegend": False,
        "hoverlabel": {"bgcolor": "white", "bordercolor": MUTED, "font": {"color": INK}, "align": "left"},
        "xaxis": axis,
        "yaxis": axis,
    }
    return go.Figure(traces, common).update_layout(layout)


def segments(lines: list[tuple[Any, Any]], **line: Any) -> go.Scatter:
    """Straight lines between pairs of (x, y) points, as one trace."""
    x, y = ([value for start, end in lines for value in (start[axis], end[axis], None)] for axis in (0, 1))
    return go.Scatter(x=x, y=y, mode="lines", line=line, hoverinfo="skip")
