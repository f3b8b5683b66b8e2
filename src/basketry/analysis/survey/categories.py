"""Which categories are bought together, and so belong near each other."""

import numpy as np
import polars as pl

from basketry.analysis.affinities import first_items, once_each, square_of
from basketry.analysis.charges import fees_of, without_fees
from basketry.analysis.pairs import pair_codes, pair_rules
from basketry.analysis.survey.tables import Affinities
from basketry.data.basket_data import BasketData
from basketry.data.catalogue import COLUMN_LEVEL
from basketry.data.relabelling import at_level

#: A level with more categories than this has kinds of product, and not the shelves that a shop is laid out by.
_MOST_SHELVES = 500
#: The square has this many categories, which fit across a printed page.
_N_IN_SQUARE = 20


def category_affinities(
    baskets: BasketData, min_count: int, alpha: float, max_memory: int | str | None
) -> Affinities | None:
    """The pairs at the narrowest level that a shop could be laid out by. None without two categories."""
    sold = np.flatnonzero(baskets.item_counts)
    levels = {
        level: own
        for level, column in baskets.catalogue.categories.items()
        if level != COLUMN_LEVEL and len(own := set(column.gather(sold).drop_nulls())) > 1
    }
    if not levels:
        return None
    level = next((level for level in reversed(levels) if len(levels[level]) <= _MOST_SHELVES), next(iter(levels)))
    shelves = at_level(baskets, level)
    catalogue = shelves.catalogue
    is_category = np.array([name in levels[level] for name in catalogue.labels])  # Others are items that have none.
    is_category[fees_of(shelves)] = False

    pairs = without_fees(pair_rules(shelves, floor=1, max_memory=max_memory), np.flatnonzero(~is_category))
    is_real = (pairs._numbers("adjusted_p") <= alpha) & (pairs._counts >= min_count)
    rows = once_each(pairs, np.lexsort((-pairs._numbers("surprise"), ~is_real)))
    pairs, is_real = pairs._take(rows), is_real[rows]
    codes, lifts = np.column_stack(pair_codes(pairs)), pairs._numbers("adjusted_lift")
    is_small = np.count_nonzero(is_category) <= _N_IN_SQUARE
    square = square_of(first_items(codes if is_small else codes[is_real], _N_IN_SQUARE), codes, lifts)
    table = {
        "first": catalogue.column(codes[:, 0]),
        "second": catalogue.column(codes[:, 1]),
        "together": pairs._counts,
        "expected": pairs._numbers("expected"),
        "adjusted_lift": lifts,
        "is_real": is_real,
    }
    names = catalogue.column(square.items).to_list()
    return Affinities(level, int(np.count_nonzero(is_category)), pl.DataFrame(table), names, square)
