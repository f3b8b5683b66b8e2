"""Baskets as every later step sees them: sets of item codes with weights."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from basketry.catalogue import Catalogue
from basketry.engine.sets import Array, Sets, add_item_counts

MAX_TOTAL_WEIGHT = 2**40 - 1
MAX_ENTRIES = 2**32 - 2**10


class Baskets:
    """Baskets that are ready to mine. `basketry.read` makes them."""

    def __init__(self, sets: Sets, weights: Array, catalogue: Catalogue, notes: Sequence[str] = ()) -> None:
        self.sets = sets
        self.weights = weights  # int64, at least 1: how many baskets each set stands for
        self.catalogue = catalogue
        self.notes = list(notes)

    def __len__(self) -> int:
        return int(self.weights.sum())

    @property
    def labels(self) -> list[Any]:
        """The items that occur, in ascending order."""
        return self.catalogue.column(np.flatnonzero(self.item_counts)).to_list()

    @cached_property
    def item_counts(self) -> Array:
        """For each item code, the number of baskets that hold it."""
        counts = np.zeros(len(self.catalogue), np.int64)
        add_item_counts(self.sets, self.weights, counts)
        return counts
