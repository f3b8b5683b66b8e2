"""Turning a narrowed draft into a base, whose columns descend by local utility.

An itemset grows only by earlier columns. The items that promise most thus have the fewest to go with them, and are
tried first, which lets a search for the best itemsets raise its threshold early.
"""

import numpy as np

from basketry.engine.arrays.sets import Array
from basketry.engine.arrays.sorting import sort_in_place
from basketry.engine.runtime.jit import ONE, ZERO, signed, step, unsigned
from basketry.engine.values.narrowing import most_gain
from basketry.engine.values.workspace import Bases, Draft, Frame, Goal, Progress

_HALF = unsigned(32)
_LOW_HALF = unsigned(2**32 - 1)


@step
def lay_out(
    draft: Draft, named: Array, goal: Goal, room: int, bases: Bases, below: Frame, frame: Frame, progress: Progress
) -> None:
    """Write the draft into `bases`, after the frame `below`. `named` has the columns that its codes stand for."""
    frame.first_column = frame.next_column = below.end_column
    frame.end_column = below.end_column + progress.n_items
    frame.first_row = frame.end_row = below.end_row
    frame.end_element = below.end_element
    columns = bases.columns[frame.first_column : frame.end_column]
    if room > 1:
        _sort_items(draft, progress.n_items)
    for new_code in range(progress.n_items):
        code = draft.items[new_code]
        column, tally = columns[new_code], draft.tallies[code]
        draft.new_codes[code] = new_code
        column.item, column.count, column.value = named[code].item, tally.count, tally.bound
        column.start = column.stop = ZERO
    if room > 1:
        _scatter_to_columns(draft, columns, bases.occurrences, frame.end_element, progress)
        _begin_rows(draft, bases.rows, frame, progress)
        for new_code in range(progress.n_items):
            _append_column(draft, new_code, columns, goal, room, bases)
        progress.work += signed(progress.n_elements)


@step
def _sort_items(draft: Draft, n_items: np.uint64) -> None:
    highest = 1
    for position in range(n_items):
        highest = max(highest, draft.tallies[draft.items[position]].bound)
    scale = 2.0**31 / highest
    for position in range(n_items):
        code = draft.items[position]
        draft.keys[position] = unsigned((highest - draft.tallies[code].bound) * scale) << _HALF | unsigned(code)
    sort_in_place(draft.keys[:n_items])
    for position in range(n_items):
        draft.items[position] = draft.keys[position] & _LOW_HALF


@step
def _scatter_to_columns(draft: Draft, columns: Array, occurrences: Array, start: np.uint64, progress: Progress) -> None:
    """A counting sort of the draft's elements by column. For now, a place is the element's in the whole draft."""
    for element in range(progress.n_elements):
        draft.codes[element] = draft.new_codes[draft.codes[element]]
        columns[draft.codes[element]].stop += ONE
    for new_code in range(progress.n_items):
        column = columns[new_code]
        column.start, start = start, start + column.stop
        column.stop = column.start
    for number in range(progress.n_rows):
        row = draft.rows[number]
        for element in range(row.start, row.stop):
            column = columns[draft.codes[element]]
            occurrence = occurrences[column.stop]
            column.stop += ONE
            occurrence.row, occurrence.place = number, element


@step
def _begin_rows(draft: Draft, rows: Array, frame: Frame, progress: Progress) -> None:
    """Give each row its room in the base. Its draft then tracks the elements that have been put there."""
    for number in range(progress.n_rows):
        drafted, row = draft.rows[number], rows[frame.first_row + number]
        drafted.start = drafted.stop = frame.end_element + drafted.start
        drafted.gain = drafted.best = 0
        row.start, row.weight, row.value = drafted.start, drafted.weight, drafted.value
    frame.end_row += progress.n_rows
    frame.end_element += progress.n_elements


@step
def _append_column(draft: Draft, code: int, columns: Array, goal: Goal, room: int, bases: Bases) -> None:
    """Add a column's item to its rows, and keep as occurrences those that hold an earlier item too."""
    column = columns[code]
    total = bound = n_baskets_with_more = 0
    stop = column.start
    for position in range(column.start, column.stop):
        number, value = bases.occurrences[position].row, draft.values[bases.occurrences[position].place]
        row = draft.rows[number]
        total += row.value + value
        if row.stop > row.start:
            bound += max(0, row.value + value + most_gain(row.gain, row.best, room - 1))
            n_baskets_with_more += row.weight
            bases.occurrences[stop].row, bases.occurrences[stop].place = number, row.stop - row.start
            stop += ONE
        bases.codes[row.stop], bases.values[row.stop] = code, value
        row.stop += ONE
        row.gain += max(value, 0)
        row.best = max(row.best, value)
    column.value, column.bound = total, bound
    column.stop = stop if n_baskets_with_more >= goal.min_count else column.start
