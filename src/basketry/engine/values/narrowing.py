"""Dropping from a draft the items that no wanted itemset can hold, and merging the rows that become equal."""

import numpy as np

from basketry.engine.arrays.hashing import GOLDEN_RATIO, slot_of
from basketry.engine.runtime.jit import ONE, ZERO, signed, step, unsigned
from basketry.engine.values.workspace import Draft, Goal, Progress

#: Dropping items lowers the bounds of the rest. That is repeated while it removes one element in so many.
_WORTH_ANOTHER_PASS = 8


@step
def narrow(draft: Draft, goal: Goal, depth: int, progress: Progress) -> None:
    """Leave in the draft of a prefix of `depth` items only those whose count and local utility reach the goal.

    Their tallies stay. With room for one more item, those are exact and the rows are not needed again.
    """
    room = goal.max_len - depth
    while True:
        n_before = progress.n_elements
        progress.work += signed(n_before)
        _tally(draft, room, progress)
        _choose_items(draft, goal, progress)
        if room == 1 or progress.n_items == 0:
            return
        _drop_and_merge(draft, max(1, goal.min_len - depth), progress)
        if signed(n_before - progress.n_elements) * _WORTH_ANOTHER_PASS < signed(n_before):
            return
        clear_tallies(draft, progress)


@step
def most_gain(gain: int, best: int, n_items: int) -> int:
    """A bound on what so many items can add, out of some with this gain in all and this best one."""
    return signed(min(float(gain), float(best) * float(n_items)))  # A product of integers could overflow.


@step
def clear_tallies(draft: Draft, progress: Progress) -> None:
    for position in range(progress.n_items):
        tally = draft.tallies[draft.items[position]]
        tally.bound = tally.count = 0


@step
def _tally(draft: Draft, room: int, progress: Progress) -> None:
    """List the draft's items, each with its count and local utility."""
    n_items = ZERO
    for number in range(progress.n_rows):
        row = draft.rows[number]
        prefix_value, weight = row.value, row.weight
        gain = best = 0
        for element in range(row.start, row.stop):
            gain += max(draft.values[element], 0)
            best = max(best, draft.values[element])
        limit = most_gain(gain, best, room - 1)
        # A longer itemset may not be in this row, and so escape its loss.
        floor = 0 if room > 1 else np.iinfo(np.int64).min
        for element in range(row.start, row.stop):
            code, value = draft.codes[element], draft.values[element]
            tally = draft.tallies[code]
            draft.items[n_items] = code
            n_items += unsigned(tally.count == 0)
            tally.count += weight
            tally.bound += max(floor, prefix_value + value + min(gain - max(value, 0), limit))
    progress.n_items = n_items


@step
def _choose_items(draft: Draft, goal: Goal, progress: Progress) -> None:
    n_kept = ZERO
    for position in range(progress.n_items):
        code = draft.items[position]
        tally = draft.tallies[code]
        is_kept = tally.bound >= goal.min_value and tally.count >= goal.min_count
        draft.is_kept[code] = is_kept
        if is_kept:
            draft.items[n_kept] = code
            n_kept += ONE
        else:
            tally.bound = tally.count = 0
    progress.n_items = n_kept


@step
def _drop_and_merge(draft: Draft, shortest: int, progress: Progress) -> None:
    """Works in place. Rows of fewer than `shortest` items go too. A missed merge costs only time."""
    n_slots = 2 * signed(progress.n_rows)
    draft.slots[:n_slots] = 0
    n_rows = start = ZERO
    for number in range(progress.n_rows):
        row = draft.rows[number]
        stop = start
        for element in range(row.start, row.stop):
            code = draft.codes[element]
            draft.codes[stop], draft.values[stop] = code, draft.values[element]
            stop += unsigned(draft.is_kept[code])
        if signed(stop - start) < shortest:
            continue
        kept = draft.rows[n_rows]
        kept.start, kept.stop, kept.weight, kept.value = start, stop, row.weight, row.value
        slot = slot_of(_hash(draft, start, stop), n_slots)
        if not (draft.slots[slot] and _merge(draft, n_rows, unsigned(draft.slots[slot]) - ONE)):
            n_rows, start = n_rows + ONE, stop
            draft.slots[slot] = n_rows
    progress.n_rows, progress.n_elements = n_rows, start


@step
def _hash(draft: Draft, start: np.uint64, stop: np.uint64) -> np.uint64:
    key = ZERO
    for element in range(start, stop):
        spread = (unsigned(draft.codes[element]) + ONE) * GOLDEN_RATIO
        key += spread ^ (spread >> unsigned(29))
    return key


@step
def _merge(draft: Draft, number: np.uint64, earlier_number: np.uint64) -> bool:
    """Add a row to an earlier one if they hold the same items, and say whether they do."""
    row, earlier = draft.rows[number], draft.rows[earlier_number]
    length, start, earlier_start = row.stop - row.start, row.start, earlier.start
    if earlier.stop - earlier_start != length:
        return False
    for place in range(length):
        if draft.codes[start + place] != draft.codes[earlier_start + place]:
            return False
    for place in range(length):
        draft.values[earlier_start + place] += draft.values[start + place]
    earlier.weight += row.weight
    earlier.value += row.value
    return True
