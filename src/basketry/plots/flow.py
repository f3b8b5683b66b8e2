"""Sequences as a flow diagram, with a column for each place in a sequence."""

import itertools

import numpy as np
import plotly.graph_objects as go

from basketry._util.display import counted, steps_text
from basketry._util.validation import check_whole
from basketry.patterns.ordering import top
from basketry.patterns.sequence_table import SequenceTable, nested_cells
from basketry.patterns.table import where
from basketry.plots import colours, style

_USUAL_N = 20
_LABEL_WIDTH, _PIXELS_PER_BAND = 40, 26
#: A band's hover text names at most this many of the sequences that pass through it.
_SEQUENCES_NAMED = 5

#: A step's place in a sequence, and its items.
Node = tuple[int, tuple[object, ...]]


def plot_flow(table: SequenceTable, n: int | None) -> go.Figure:
    """Customers can hold many sequences, so counts are never added: a band is as wide as its commonest sequence."""
    check_whole("n", n)
    longer, by = where(table, table.sequences.n_steps() > 1), table.sorted_by or table.default_order
    best = top(longer, n or _USUAL_N, by)
    sequences = nested_cells(best.sequences, best.metadata.catalogue.labels, tuple, tuple)
    bands: dict[tuple[Node, Node], list[int]] = {}
    for row in np.argsort(-best.counts, kind="stable").tolist():
        for band in itertools.pairwise(enumerate(sequences[row])):
            bands.setdefault(band, []).append(row)
    nodes = {node: number for number, node in enumerate(dict.fromkeys(itertools.chain.from_iterable(bands)))}

    def described(row: int) -> str:
        return f"{style.plain(steps_text(sequences[row]))}: {counted(int(best.counts[row]), 'customer')}"

    flow = go.Sankey(
        node={
            "label": [style.wrapped(steps_text([items]), _LABEL_WIDTH, 1) for _, items in nodes],
            "color": colours.ACCENT,
            "line": {"width": 0},
            "thickness": 12,
            "align": "left",
            "hoverinfo": "none",
        },
        link={
            "source": [nodes[source] for source, _ in bands],
            "target": [nodes[target] for _, target in bands],
            "value": [int(best.counts[rows[0]]) for rows in bands.values()],
            "customdata": ["<br>".join(map(described, rows[:_SEQUENCES_NAMED])) for rows in bands.values()],
            "hovertemplate": "%{customdata}<extra></extra>",
            "color": colours.SCALE[0][1],
        },
        textfont={"color": colours.INK, "shadow": "none"},
    )
    which = f"The top {len(best):,} of {len(longer):,} with two steps or more, by {by}. A wider band has more customers"
    subtitle = which if len(best) else f"There are no {table.noun}s of two steps or more to draw"
    return style.figure([flow], "What is bought in order", subtitle, max(300, min(1200, _PIXELS_PER_BAND * len(bands))))
