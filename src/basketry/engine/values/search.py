"""The depth-first search for high-utility itemsets.

Each turn of the loop takes the current frame's next column. It records the prefix with that item if that is wanted,
and makes its base if a longer itemset may be. The package's docstring defines the words.
"""

from typing import Any

import numpy as np

from basketry.engine.arrays.sets import Array
from basketry.engine.runtime.jit import ONE, ZERO, kernel, signed, step, unsigned
from basketry.engine.values.columns import lay_out
from basketry.engine.values.narrowing import clear_tallies, narrow
from basketry.engine.values.workspace import Bases, Draft, Frame, Goal, Path, Progress, ValuedSets

# Why the kernel returned.
DONE, PAUSED, STACKS_FULL = range(3)

#: Elements handled before the kernel returns to Python: some tens of milliseconds.
_WORK_BETWEEN_PAUSES = 1 << 22
#: What trying any column costs, in the same unit, so that a search of few baskets pauses too.
_WORK_OF_A_COLUMN = 4


@kernel
def search(
    root: Bases, owned: Array, goal: Goal, stacks: Bases, draft: Draft, path: Path, output: ValuedSets, state: Array
) -> int:
    """Find the itemsets of the root's columns `owned`, from where the last call stopped.

    Returns DONE, or the reason why it stopped early. The caller empties the output, and calls again.
    """
    progress = state[0]
    pause_at = progress.work + _WORK_BETWEEN_PAUSES
    while progress.work < pause_at and _has_room(output, progress):
        depth = progress.depth
        frame, child = path.frames[depth], path.frames[depth + 1]
        if depth == 0:  # The first frame stays all zero: the root's base is not on the stacks.
            if progress.n_begun == len(owned):
                return DONE
            bases, place = root, unsigned(owned[progress.n_begun])
        elif frame.next_column == frame.end_column:
            _leave(path, progress)
            continue
        else:
            bases, place = stacks, frame.next_column
        column = bases.columns[place]

        progress.n_items = ZERO
        if column.start < column.stop and column.bound >= goal.min_value:
            _project(bases, column, frame, draft, progress)
            narrow(draft, goal, depth + 1, progress)
            fits = _fits(stacks, frame, progress)
            if progress.n_items and fits:
                named = bases.columns[frame.first_column :]
                lay_out(draft, named, goal, goal.max_len - depth - 1, stacks, frame, child, progress)
            clear_tallies(draft, progress)
            if progress.n_items and not fits:
                return STACKS_FULL

        progress.work += _WORK_OF_A_COLUMN
        if depth == 0:
            progress.n_begun += 1
        else:
            frame.next_column += ONE
        if column.value >= goal.min_value and depth + 1 >= goal.min_len:
            _record(path.prefix, column, output, progress)
        if progress.n_items:
            _enter(path, column.item, progress)
    return PAUSED


@step
def _project(bases: Bases, column: Any, frame: Frame, draft: Draft, progress: Progress) -> None:
    """Draft the rows that hold a column's item, with their earlier items."""
    stop = ZERO
    for number in range(column.stop - column.start):
        occurrence, drafted = bases.occurrences[column.start + number], draft.rows[number]
        row, length = bases.rows[frame.first_row + unsigned(occurrence.row)], unsigned(occurrence.place)
        start = row.start
        for place in range(length):
            draft.codes[stop + place] = bases.codes[start + place]
            draft.values[stop + place] = bases.values[start + place]
        drafted.start, drafted.stop, drafted.weight = stop, stop + length, row.weight
        drafted.value = row.value + bases.values[start + length]
        stop += length
    progress.n_rows, progress.n_elements = column.stop - column.start, stop


@step
def _fits(stacks: Bases, frame: Frame, progress: Progress) -> bool:
    return (
        signed(frame.end_element + progress.n_elements) <= len(stacks.codes)
        and signed(frame.end_row + progress.n_rows) <= len(stacks.rows)
        and signed(frame.end_column + progress.n_items) <= len(stacks.columns)
    )


@step
def _has_room(output: ValuedSets, progress: Progress) -> bool:
    n_written = output.sets.offsets[progress.n_found]
    return progress.n_found < len(output.counts) and n_written + progress.depth < len(output.sets.codes)


@step
def _enter(path: Path, item: np.uint64, progress: Progress) -> None:
    path.chosen[progress.depth] = item
    _insert(path.prefix, unsigned(progress.depth), item)
    progress.depth += 1


@step
def _leave(path: Path, progress: Progress) -> None:
    progress.depth -= 1
    item = path.chosen[progress.depth]
    for position in range(unsigned(progress.depth)):
        if path.prefix[position] >= item:
            path.prefix[position] = path.prefix[position + ONE]


@step
def _insert(items: Array, n_items: np.uint64, item: np.uint64) -> None:
    """Add an item to so many ascending ones."""
    position = n_items
    while position > 0 and items[position - ONE] > item:
        items[position] = items[position - ONE]
        position -= ONE
    items[position] = item


@step
def _record(prefix: Array, column: Any, output: ValuedSets, progress: Progress) -> None:
    row, depth = unsigned(progress.n_found), unsigned(progress.depth)
    items = output.sets.codes[output.sets.offsets[row] :]
    for position in range(depth):
        items[position] = prefix[position]
    _insert(items, depth, column.item)
    output.sets.offsets[row + ONE] = output.sets.offsets[row] + progress.depth + 1
    output.counts[row], output.values[row] = column.count, column.value
    progress.n_found += 1
