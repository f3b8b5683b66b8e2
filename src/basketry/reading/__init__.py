"""Reading baskets from files and objects."""

import csv
import gzip
import os
from typing import Any

import numpy as np
import polars as pl
import pyarrow.compute as pc

from basketry.baskets import Baskets
from basketry.catalogue import Catalogue
from basketry.engine.recoding import NO_ITEM, recode
from basketry.engine.sets import Sets
from basketry.reading.columns import Column, is_blank, to_arrow, to_numpy


def read(source: Any, **options: Any) -> Baskets:
    """Baskets from Python iterables or a basket-list file."""
    if isinstance(source, Baskets):
        return source
    if isinstance(source, str | os.PathLike):
        with (gzip.open if str(source).endswith(".gz") else open)(source, "rt") as file:
            cells = csv.reader(file, delimiter=" " if ".dat" in str(source) else ",")
            source = [[cell.strip() for cell in row] for row in cells if row]
    rows = [[label for label in row if label == label] for row in source]
    column = Column.encode(to_arrow([label for row in rows for label in row]))
    order = to_numpy(pc.sort_indices(column.values))
    order = order[~is_blank(column.values)[order]]
    new_codes = np.full(len(column.values), NO_ITEM, np.uint32)
    new_codes[order] = np.arange(len(order))
    runs = Sets.from_lengths(np.fromiter(map(len, rows), np.int64), column.codes)
    names = pl.Series(column.values.take(to_arrow(order)))
    return Baskets(
        recode(runs, new_codes, len(names))[0], np.ones(len(rows), np.int64), Catalogue(names, names)
    )


def as_baskets(data: Any) -> Baskets:
    """What a `data` argument stands for."""
    return read(data)
