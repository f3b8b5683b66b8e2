"""The one storage shape of customers' histories and of the sequences that are found in them."""

from typing import NamedTuple

import numpy as np

from basketry.engine.arrays.sets import Array, Sets, offsets_of
from basketry.engine.runtime.jit import kernel, unsigned


class StepLists(NamedTuple):
    """Lists of steps, end to end, where a step is a set of item codes. It is Arrow's layout for lists of lists."""

    offsets: Array  # int64, from 0: list i is the steps from offsets[i] up to offsets[i + 1]
    steps: Sets

    @property
    def size(self) -> int:
        """The number of lists."""
        return len(self.offsets) - 1

    def n_steps(self) -> Array:
        return np.diff(self.offsets)

    def lengths(self) -> Array:
        """The number of items in each list, over all its steps."""
        return np.diff(self.steps.offsets[self.offsets])

    def flattened(self) -> Sets:
        """Each list's items in one run, which may hold a code twice."""
        return Sets(self.steps.offsets[self.offsets], self.steps.codes)

    def step_rows(self, rows: Array) -> Array:
        """The rows in `steps` of the lists at some rows."""
        return _rows_from(self.offsets[rows], offsets_of(self.offsets[rows + 1] - self.offsets[rows]))

    def take(self, rows: Array) -> "StepLists":
        """The lists at the given rows."""
        return self.cut(self.offsets[:-1][rows], self.offsets[1:][rows])

    def cut(self, starts: Array, stops: Array) -> "StepLists":
        """A list for each of some ranges of the steps."""
        offsets = offsets_of(stops - starts)
        return StepLists(offsets, self.steps.take(_rows_from(starts, offsets)))

    def order_keys(self) -> Sets:
        """For each list, numbers that sort as its steps do: 0 before each step, and then its codes plus 1."""
        keys = np.insert(self.steps.codes + 1, self.steps.offsets[:-1], 0)
        return Sets(self.steps.offsets[self.offsets] + self.offsets, keys)

    def item_counts(self, n_codes: int) -> Array:
        """For each code, the number of lists that hold it."""
        counts = np.zeros(n_codes, np.int64)
        _count_runs_with_item(self.flattened(), np.full(n_codes, -1, np.int32), counts)
        return counts


class Gaps(NamedTuple):
    """How far apart neighbouring steps of a match may be."""

    max_gap: int | None = None  # in steps: 1 is the very next one
    max_days: int | None = None

    @property
    def are_limited(self) -> bool:
        return self.max_gap is not None or self.max_days is not None

    def window_ends(self, histories: StepLists, days: Array | None) -> Array:
        """For each step, the first step that is past its window. `days` ascend within each history."""
        n_steps = histories.n_steps()
        ends = np.repeat(histories.offsets[1:], n_steps)
        if self.max_gap is not None:
            np.minimum(ends, np.arange(1, len(ends) + 1) + min(self.max_gap, len(ends)), out=ends)
        if self.max_days is not None and days is not None and len(days):
            # Each history gets a span of days of its own, so that one search serves them all.
            span = int(days.max()) - int(days.min()) + 1
            keys = np.repeat(np.arange(histories.size) * span, n_steps) + days
            np.minimum(ends, np.searchsorted(keys, keys + min(self.max_days, span), "right"), out=ends)
        return ends


def _rows_from(starts: Array, offsets: Array) -> Array:
    """Runs of consecutive numbers, end to end: each begins at one of `starts`, and lies between two of `offsets`."""
    return np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], np.diff(offsets))


@kernel
def _count_runs_with_item(runs: Sets, last_row: Array, counts: Array) -> None:
    for row in range(len(runs.offsets) - 1):
        for element in range(unsigned(runs.offsets[row]), unsigned(runs.offsets[row + 1])):
            code = runs.codes[element]
            counts[code] += last_row[code] != row
            last_row[code] = row
