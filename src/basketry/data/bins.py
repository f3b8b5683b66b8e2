"""The ranges that the numbers of a table's column are put into."""

from dataclasses import dataclass, field

import numpy as np

from basketry.engine.arrays.sets import Array


@dataclass(frozen=True)
class Bins:
    """Named ranges that cover all numbers."""

    starts: tuple[float, ...]  # the least number in each bin but the first
    names: tuple[str | None, ...]  # None for a range in which the data had no number
    #: The unit of the edges, if the numbers were written with one. A tuple, as every field is saved as a list.
    unit: tuple[str, ...] = field(default=(), compare=False)

    def find(self, numbers: Array) -> Array:
        """The position of each number's bin."""
        return np.searchsorted(self.starts, numbers, side="right")
