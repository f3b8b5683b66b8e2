"""A grouped matrix: groups of antecedents down the side, and consequents across.

A group is named by items that every one of its antecedents holds, so that its label is true of each rule in the row.
"""

from typing import Any, NamedTuple

import numpy as np
import plotly.graph_objects as go

from basketry._util.display import cell_text, counted
from basketry.engine.arrays.lattice import distinct_sets
from basketry.engine.arrays.sets import Array, Sets
from basketry.patterns.set_table import SetTable
from basketry.plots import style

#: More consequents than this leave their labels no room.
_MAX_COLUMNS = 15


class Cells(NamedTuple):
    """The cells of the matrix that have any rule."""

    rules: list[Array]  # for each cell, its rules, best first
    rows: list[int]
    columns: list[int]
    row_labels: list[str]
    column_labels: list[str]


def cells_of(best: SetTable, n_groups: int) -> Cells:
    """Sort some rules, best first, into cells. Rows and columns are in order of their best rule."""
    consequents, column_of = distinct_sets(best.sets_of("consequent").widened())
    antecedents, catalogue = best.sets_of("antecedent"), best.metadata.catalogue
    groups = _groups(antecedents, np.flatnonzero(column_of < _MAX_COLUMNS), n_groups)
    columns = [style.wrapped(cell_text(items), 28, 1) for items in catalogue.python_lists(consequents)[:_MAX_COLUMNS]]
    cells = Cells([], [], [], [], columns)
    for row, rules in enumerate(sorted(groups, key=min)):
        codes, uses = np.unique(antecedents.take(rules).codes, return_counts=True)
        shared = cell_text([catalogue.labels[code] for code in codes[uses == len(rules)]])
        more = "" if (uses == len(rules)).all() else " + …" if shared else "various items"
        cells.row_labels.append(f"{style.wrapped(shared, 44)}{more} ({len(rules):,})")
        for column in np.unique(column_of[rules]).tolist():
            cells.rules.append(rules[column_of[rules] == column])
            cells.rows.append(row)
            cells.columns.append(column)
    return cells


def _groups(antecedents: Sets, rules: Array, n_groups: int) -> list[Array]:
    """Split the largest group, again and again, into the rules with its commonest unshared item and those without."""
    groups = [rules] if len(rules) else []
    alike: list[Array] = []  # groups with one antecedent, which cannot be split
    while groups and len(groups) + len(alike) < n_groups:
        groups.sort(key=len)
        sets = antecedents.take(largest := groups.pop())
        uses = np.bincount(sets.codes)
        uses[uses == len(largest)] = 0
        if uses.any():
            item = sets.codes[uses[sets.codes].argmax()]  # Of equally common items, that of the best rule.
            has_it = sets.count_elements(sets.codes == item) > 0
            groups += [largest[has_it], largest[~has_it]]
        else:
            alike.append(largest)
    return groups + alike


def draw(cells: Cells, hover: list[str], marker: dict[str, Any], subtitle: str) -> go.Figure:
    """A dot for each cell. `hover` describes each rule."""
    texts = [
        hover[rules[0]] if len(rules) == 1 else f"The best of {counted(len(rules), 'rule')}:<br>{hover[rules[0]]}"
        for rules in cells.rules
    ]
    dots = go.Scatter(x=cells.columns, y=cells.rows, mode="markers", marker=marker, hovertext=texts, hoverinfo="text")
    n_rows, n_columns = len(cells.row_labels), len(cells.column_labels)
    across = {"tickvals": list(range(n_columns)), "ticktext": cells.column_labels, "range": [-0.6, n_columns - 0.4]}
    down = {"tickvals": list(range(n_rows)), "ticktext": cells.row_labels, "range": [n_rows - 0.4, -0.6]}
    return style.figure(
        [dots],
        "Groups of rules, by what they lead to",
        subtitle,
        280 + 30 * n_rows,
        xaxis={**across, "tickangle": -45, "title": "Consequents"},
        yaxis={
            **down,
            "tickfont": {"size": 11},
            "ticklabelstandoff": 4,
            "title": {"text": "Antecedents (rules)", "standoff": 14},
        },
    )
