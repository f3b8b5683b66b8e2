"""Finding the frequent extensions of a prefix. Each is pushed on the stack, followed by its count.

Common items are counted 64 at a time, from one word for each occurrence. Rare items are counted one by one.
"""

import numpy as np

from basketry.engine.arrays.sets import Array, Sets
from basketry.engine.runtime.intrinsics import lowest_bit
from basketry.engine.runtime.jit import ONE, ZERO, step, unsigned
from basketry.engine.sequences.bits import MOST_WORDS, count_bits, counts_above
from basketry.engine.sequences.root import WORD_SHIFT, Bounds
from basketry.engine.sequences.workspace import RARE, Frame, Progress, Tallies


@step
def push_common(
    places: Array,
    continues: Array,
    table: Array,
    candidates: np.uint64,
    below: np.uint64,
    joins: int,
    min_count: int,
    tallies: Tallies,
    values: Array,
    frame: Frame,
) -> np.uint64:
    """Push the items with a rank `below` that `table` has at the places of `min_count` histories.

    `continues` is empty if each place is in a history of its own. Returns the candidates that had such an item.
    """
    fruitful, end = ZERO, frame.end
    candidates &= ~RARE
    while candidates:
        word = lowest_bit(candidates)
        candidates &= candidates - ONE
        first_rank = word << WORD_SHIFT
        if first_rank >= below:
            break
        _count_word(places, continues, table[word], tallies.words, tallies.word_counts)
        frequent = counts_above(tallies.word_counts, np.uint32(min_count - 1))
        if below - first_rank < 64:
            frequent &= (ONE << (below - first_rank)) - ONE
        fruitful |= unsigned(frequent != 0) << word
        while frequent:
            bit = lowest_bit(frequent)
            frequent &= frequent - ONE
            values[end], values[end + ONE] = (first_rank + bit) << ONE | joins, tallies.word_counts[bit]
            end += unsigned(2)
    frame.end = end
    return fruitful


@step
def _count_word(places: Array, continues: Array, words: Array, batch: Array, counts: Array) -> None:
    """For each bit, count the histories that have it in the word of one of their places."""
    for bit in range(64):
        counts[bit] = 0
    start, seen, n_places = ZERO, ZERO, unsigned(len(places))
    while start < n_places:
        size = min(n_places - start, unsigned(MOST_WORDS))
        if len(continues):
            for position in range(size):
                seen &= continues[start + position]
                word = words[places[start + position]]
                batch[position] = word & ~seen
                seen |= word
        else:
            for position in range(size):
                batch[position] = words[places[start + position]]
        count_bits(counts, batch, np.int64(size))
        start += size


@step
def push_rare(
    places: Array,
    rare: Sets,
    bounds: Bounds,
    below: np.uint64,
    joins: int,
    min_count: int,
    tallies: Tallies,
    values: Array,
    frame: Frame,
    progress: Progress,
) -> np.uint64:
    """Like `push_common`, for the rare items at the places if they join, and else in the places' windows."""
    counts, marks, touched = tallies.counts, tallies.marks, tallies.touched
    ticket, first_ticket = progress.ticket, progress.ticket + 1
    n_touched = history_end = covered = ZERO
    for place in places:
        ticket += place >= history_end
        history_end = unsigned(bounds.history_ends[place])
        start = unsigned(place) if joins else max(unsigned(place) + ONE, covered)
        covered = start + ONE if joins else unsigned(bounds.window_ends[place])
        progress.work += rare.offsets[covered] - rare.offsets[start]
        for element in range(unsigned(rare.offsets[start]), unsigned(rare.offsets[covered])):
            rank = rare.codes[element]
            is_new = marks[rank] < first_ticket
            touched[n_touched] = rank
            n_touched += unsigned(is_new)
            counts[rank] = 1 if is_new else counts[rank] + (marks[rank] != ticket)
            marks[rank] = ticket
    progress.ticket, before = ticket, frame.end
    for rank in touched[:n_touched]:
        if counts[rank] >= min_count and rank < below:
            values[frame.end], values[frame.end + ONE] = unsigned(rank) << ONE | joins, counts[rank]
            frame.end += unsigned(2)
    return RARE if frame.end > before else ZERO
