"""Pairs as a square of items by items, in which related items are neighbours."""

from typing import NamedTuple

import numpy as np

from basketry.engine.arrays.sets import Array


class Square(NamedTuple):
    items: Array  # their codes, in the order of both the rows and the columns
    pairs: Array  # (items, items): each cell's position among the pairs that were given, or -1


def first_items(codes: Array, n: int | None = None) -> Array:
    """The first `n` distinct items of some pairs."""
    return codes.ravel()[np.sort(np.unique(codes, return_index=True)[1])[:n]]


def square_of(items: Array, codes: Array, lifts: Array) -> Square:
    """Some items, ordered so that those with a high lift are neighbours. `codes` has each pair once."""
    rows = np.flatnonzero(np.isin(codes, items).all(axis=1))
    items = np.sort(items)
    first, second = np.searchsorted(items, codes[rows]).T
    cells = np.full((len(items),) * 2, -1)
    cells[first, second] = cells[second, first] = rows
    if len(items) < 3:
        return Square(items, cells)

    from scipy.cluster import hierarchy  # It is slow to import, and only data with categories or a heatmap needs it.

    # An absent pair counts as unrelated. Distances flatten out at high lifts, so no single pair decides the order.
    known = np.append(np.nan_to_num(lifts, nan=1), 1)[cells]
    distances = 1 / (1 + known[np.triu_indices(len(items), 1)])
    order = hierarchy.leaves_list(hierarchy.linkage(distances, "average", optimal_ordering=True))
    return Square(items[order], cells[np.ix_(order, order)])
