"""The base of the empty prefix, which all tasks share."""

from typing import NamedTuple

import numpy as np

from basketry.engine.arrays.sets import Array, Sets
from basketry.engine.runtime.jit import kernel
from basketry.engine.values.columns import lay_out
from basketry.engine.values.narrowing import narrow
from basketry.engine.values.workspace import COLUMN, FRAME, PROGRESS, Bases, Draft, Goal


class ValuedBaskets(NamedTuple):
    """The magnitudes of all the values must add up to less than 2**53, so that every sum is exact as a float too."""

    sets: Sets
    weights: Array  # int64, by row
    values: Array  # int64, by element: what all the row's baskets have together
    n_codes: int


def build_root(baskets: ValuedBaskets, goal: Goal) -> Bases:
    """The root for a goal, which also serves any goal with a higher `min_value`."""
    sets, state = baskets.sets, np.zeros(1, PROGRESS)
    draft, progress = Draft.allocate(len(sets.codes), sets.size, baskets.n_codes), state[0]
    draft.codes[:], draft.values[:] = sets.codes, baskets.values
    draft.rows["start"], draft.rows["stop"] = sets.offsets[:-1], sets.offsets[1:]
    draft.rows["weight"], draft.rows["value"] = baskets.weights, 0
    progress["n_rows"], progress["n_elements"] = sets.size, len(sets.codes)
    named = np.empty(baskets.n_codes, COLUMN)
    named["item"] = np.arange(baskets.n_codes)
    root = Bases.allocate(len(sets.codes), sets.size, baskets.n_codes)
    frames = np.zeros(2, FRAME)
    _make_root(draft, named, Goal(*map(int, goal)), root, frames, state)
    n_elements, n_rows, n_columns = frames[1][["end_element", "end_row", "end_column"]].item()
    codes, values, occurrences = (part[:n_elements] for part in (root.codes, root.values, root.occurrences))
    return Bases(codes, values, occurrences, root.rows[:n_rows], root.columns[:n_columns])


@kernel
def _make_root(draft: Draft, named: Array, goal: Goal, root: Bases, frames: Array, state: Array) -> None:
    narrow(draft, goal, 0, state[0])
    if state[0].n_items:
        lay_out(draft, named, goal, goal.max_len, root, frames[0], frames[1], state[0])
