"""From the occurrences of a prefix to those of the prefix with one more item.

Each way to find them writes the new occurrences, ascending, at the start of `found`, and returns how many there are.
"""

import numpy as np

from basketry.engine.arrays.sets import Array, items_of
from basketry.engine.runtime.intrinsics import lowest_bit
from basketry.engine.runtime.jit import ONE, ZERO, signed, step, unsigned
from basketry.engine.sequences.root import BIT_MASK, BITS_PER_READ, WORD_SHIFT, Index, Root, bits_from, first_not_below
from basketry.engine.sequences.workspace import Frame, Scratch


@step
def project(
    root: Root, extension: np.uint64, depth: int, frame: Frame, child: Frame, values: Array, scratch: Scratch
) -> int:
    """Give the child its occurrences and its heads, at the frame's end. Returns the number of their histories."""
    rank, joins, index, window_ends = extension >> ONE, extension & ONE, root.lookup, root.bounds.window_ends
    places = values[frame.start : frame.stop] if joins else values[frame.heads_start : frame.heads_stop]
    found, item_steps, has_heads_only = values[frame.end :], items_of(index.steps_of, rank), False
    if depth == 0:
        n_found = unsigned(len(item_steps))
        for position in range(n_found):
            found[position] = item_steps[position]
    elif rank >= index.n_common:
        if joins:
            n_found = _rare_in_steps(places, item_steps, found)
        else:
            n_found = _rare_in_windows(places, item_steps, window_ends, found)
    elif joins:
        n_found = _select_with_item(places, root.within, rank, found)
    else:
        selected = scratch.selected[: _select_with_item(places, root.after, rank, scratch.selected)]
        # Later occurrences matter only to gaps, and to items that may join them.
        has_heads_only = not root.has_gaps and not root.has_joins
        if has_heads_only:
            n_found = _first_in_windows(selected, index, rank, found)
        else:
            n_found = _all_in_windows(selected, index, window_ends, rank, found)
    child.start = child.heads_start = frame.end
    child.stop = child.heads_stop = frame.end + n_found
    if has_heads_only:
        return signed(n_found)
    n_histories = _first_of_histories(found[:n_found], root.bounds.history_ends, scratch.continues, found[n_found:])
    if not root.has_gaps:
        child.heads_start, child.heads_stop = child.stop, child.stop + n_histories
    return signed(n_histories)


@step
def _select_with_item(places: Array, table: Array, rank: np.uint64, found: Array) -> np.uint64:
    """The places at which `within` or `after` has a common item. The loop has no branch."""
    words, shift, n_found = table[rank >> WORD_SHIFT], rank & BIT_MASK, ZERO
    for position in range(unsigned(len(places))):
        place = places[position]
        found[n_found] = place
        n_found += (words[place] >> shift) & ONE
    return n_found


@step
def _first_in_windows(heads: Array, index: Index, rank: np.uint64, found: Array) -> np.uint64:
    """The first step with a common item after each head. Every head's window must have the item."""
    for position in range(unsigned(len(heads))):
        start = unsigned(heads[position]) + ONE
        bits = bits_from(index, rank, start)
        while not bits:
            start += BITS_PER_READ
            bits = bits_from(index, rank, start)
        found[position] = start + lowest_bit(bits)
    return unsigned(len(heads))


@step
def _all_in_windows(heads: Array, index: Index, window_ends: Array, rank: np.uint64, found: Array) -> np.uint64:
    """Every step with a common item in the heads' windows, which may overlap."""
    n_found = covered = ZERO
    for position in range(unsigned(len(heads))):
        head = unsigned(heads[position])
        start, covered = max(head + ONE, covered), unsigned(window_ends[head])
        while start < covered:
            bits = bits_from(index, rank, start) & ((ONE << min(covered - start, BITS_PER_READ)) - ONE)
            while bits:
                found[n_found] = start + lowest_bit(bits)
                n_found += ONE
                bits &= bits - ONE
            start += BITS_PER_READ
    return n_found


@step
def _rare_in_windows(heads: Array, item_steps: Array, window_ends: Array, found: Array) -> np.uint64:
    """Those of a rare item's steps that are in a head's window. Of the heads before it, the last reaches furthest."""
    n_found = n_before = ZERO
    for place in item_steps:
        n_before = first_not_below(heads, n_before, unsigned(len(heads)), unsigned(place))
        if n_before and place < window_ends[heads[n_before - ONE]]:
            found[n_found] = place
            n_found += ONE
    return n_found


@step
def _rare_in_steps(occurrences: Array, item_steps: Array, found: Array) -> np.uint64:
    """Those of a rare item's steps that are occurrences."""
    n_found = position = ZERO
    for place in item_steps:
        position = first_not_below(occurrences, position, unsigned(len(occurrences)), unsigned(place))
        if position < unsigned(len(occurrences)) and occurrences[position] == place:
            found[n_found] = place
            n_found += ONE
    return n_found


@step
def _first_of_histories(occurrences: Array, history_ends: Array, continues: Array, found: Array) -> np.uint64:
    """The first occurrence in each history. It fills `continues` too, as `Scratch` describes it."""
    n_found = history_end = ZERO
    for position in range(unsigned(len(occurrences))):
        place = occurrences[position]
        is_first = unsigned(place >= history_end)
        found[n_found], continues[position] = place, is_first - ONE
        n_found += is_first
        history_end = unsigned(history_ends[place])
    return n_found
