"""Whether an item can be put into a sequence, before its end, and leave enough of its histories holding it.

This is the backward test of BIDE (Wang and Han, 2004), with steps of several items. It needs no store of earlier
sequences, so tasks stay independent. It holds only where there are no gaps.

A slot is a place for one more item: slot 2i is a new step before step i, and slot 2i + 1 is step i itself. A slot's
period in a history is the steps that could fill it, when the steps before are matched as early as they can be, and the
steps after as late.
"""

from typing import NamedTuple

import numpy as np

from basketry.engine.arrays.sets import Array, Sets, items_of
from basketry.engine.runtime.jit import ONE, ZERO, signed, step, unsigned
from basketry.engine.sequences.root import Bounds, Index, Prefix, first_match, last_match, next_step
from basketry.engine.sequences.workspace import Periods, Progress, Tallies

#: An item that must fit in all the histories is sought in the shortest period among so many of them.
_ROWS_COMPARED = 4


class Question(NamedTuple):
    """Is one item in one slot's period in `n_needed` of the histories?

    With `by_head`, a match must end by the history's head, and the last step is no slot. An item that fits in all the
    histories then fits in every longer sequence too, so that none of them is closed.
    """

    prefix: Prefix
    heads: Array  # one for each history, which is a row here
    n_needed: int
    by_head: bool


@step
def has_insertion(
    question: Question,
    steps: Sets,
    index: Index,
    bounds: Bounds,
    periods: Periods,
    tallies: Tallies,
    progress: Progress,
) -> bool:
    """The answer to a question. Most slots are ruled out by a few rows, so periods are found only when needed."""
    prefix, n_rows, n_needed = question.prefix, len(question.heads), question.n_needed
    n_steps, has_joins = len(prefix.step_starts) - 1, len(steps.codes) >= len(steps.offsets)
    n_bounded = min(n_rows, _ROWS_COMPARED)
    for row in range(n_bounded):
        _find_periods(question, row, index, bounds, periods)
    for slot in range(2 * n_steps - 1 - question.by_head, -1, -1):
        number, joins = unsigned(slot >> 1), slot & 1
        if joins and not has_joins:
            continue
        if n_needed == n_rows and not joins:
            if _has_item_in_all(question, number, steps, index, bounds, periods, tallies.marks, progress):
                return True
            continue
        first_ticket, best, row = progress.ticket + 1, 0, 0
        while best < n_needed <= best + n_rows - row:
            if row == n_bounded:
                _find_periods(question, row, index, bounds, periods)
                n_bounded += 1
            progress.ticket += 1
            start, stop = _period(periods, prefix, row, number)
            if joins:
                count = _tally_joined(prefix, number, steps, index, start, stop + ONE, first_ticket, tallies, progress)
            else:
                count = _tally(steps, start, stop, first_ticket, tallies, progress)
            best, row = max(best, count), row + 1
        if best >= n_needed:
            return True
    return False


@step
def _has_item_in_all(
    question: Question,
    number: int,
    steps: Sets,
    index: Index,
    bounds: Bounds,
    periods: Periods,
    marks: Array,
    progress: Progress,
) -> bool:
    """Whether one item fits before step `number` in every history."""
    n_compared = min(len(question.heads), _ROWS_COMPARED)
    first, last = _period(periods, question.prefix, 0, number)
    for row in range(1, n_compared):
        start, stop = _period(periods, question.prefix, row, number)
        is_shorter = stop - start < last - first
        first, last = start if is_shorter else first, stop if is_shorter else last
    progress.ticket += 1
    progress.work += n_compared * (1 + steps.offsets[last] - steps.offsets[first])
    for element in range(unsigned(steps.offsets[first]), unsigned(steps.offsets[last])):
        rank = unsigned(steps.codes[element])
        fits, marks[rank] = marks[rank] != progress.ticket, progress.ticket
        for row in range(n_compared):
            start, stop = _period(periods, question.prefix, row, number)
            fits &= next_step(index, rank, start, stop) < stop
        if fits and _fits_in_rest(question, number, rank, index, bounds, progress):
            return True
    return False


@step
def _fits_in_rest(
    question: Question, number: int, rank: np.uint64, index: Index, bounds: Bounds, progress: Progress
) -> bool:
    """Whether the histories that were not compared hold the prefix with one item as a new step before step `number`."""
    prefix = question.prefix
    for row in range(_ROWS_COMPARED, len(question.heads)):
        progress.work += len(prefix.extensions)
        start, stop = _span(question, row, bounds)
        for matched in range(unsigned(len(prefix.step_starts) - 1)):
            if matched == number:
                start = next_step(index, rank, start, stop) + ONE
            start = first_match(index, prefix, matched, start, stop) + ONE
        if start > stop:
            return False
    return True


@step
def _span(question: Question, row: int, bounds: Bounds) -> tuple[np.uint64, np.uint64]:
    """The steps of a history that a match may use."""
    head = unsigned(question.heads[unsigned(row)])
    return unsigned(bounds.history_starts[head]), head + ONE if question.by_head else unsigned(
        bounds.history_ends[head]
    )


@step
def _find_periods(question: Question, row: int, index: Index, bounds: Bounds, periods: Periods) -> None:
    """Match the prefix in one history from the front and from the back."""
    prefix, (start, stop) = question.prefix, _span(question, row, bounds)
    n_steps, latest = unsigned(len(prefix.step_starts) - 1), stop
    at = unsigned(row) * n_steps
    for number in range(n_steps):
        back = n_steps - ONE - number
        latest = last_match(index, prefix, back, latest)
        periods.starts[at + number], periods.stops[at + back] = start, latest
        start = first_match(index, prefix, number, start, stop) + ONE


@step
def _period(periods: Periods, prefix: Prefix, row: int, number: int) -> tuple[np.uint64, np.uint64]:
    """The period of a new step before step `number`. That of the step itself has one step more."""
    at = unsigned(row * (len(prefix.step_starts) - 1)) + number
    return unsigned(periods.starts[at]), unsigned(periods.stops[at])


@step
def _tally(
    steps: Sets, start: np.uint64, stop: np.uint64, first_ticket: int, tallies: Tallies, progress: Progress
) -> int:
    """Count the items of some steps for the history with the latest ticket. Returns the highest of their counts."""
    best, ticket = 0, progress.ticket
    progress.work += steps.offsets[stop] - steps.offsets[start] + 16
    for element in range(unsigned(steps.offsets[start]), unsigned(steps.offsets[stop])):
        rank = steps.codes[element]
        mark = tallies.marks[rank]
        count = (signed(tallies.counts[rank]) & ((first_ticket - 1 - mark) >> 63)) + (mark < ticket)
        tallies.counts[rank], tallies.marks[rank], best = count, ticket, max(best, count)
    return best


@step
def _tally_joined(
    prefix: Prefix,
    number: int,
    steps: Sets,
    index: Index,
    start: np.uint64,
    stop: np.uint64,
    first_ticket: int,
    tallies: Tallies,
    progress: Progress,
) -> int:
    """Like `_tally`, for the steps that match step `number` of the prefix, and without that step's own items."""
    for extension in prefix.extensions[prefix.step_starts[number] : prefix.step_starts[number + ONE]]:
        tallies.counts[extension >> 1], tallies.marks[extension >> 1] = 0, progress.ticket
    best = 0
    while start < stop:
        place = first_match(index, prefix, number, start, stop)
        if place < stop:
            best = max(best, _tally(steps, place, place + ONE, first_ticket, tallies, progress))
        start = place + ONE
    return best


@step
def always_joined(occurrences: Array, last_step: Array, steps: Sets, index: Index) -> bool:
    """Whether every occurrence holds an item that is too rare ever to join the last step, and is not in it.

    No sequence that grows from the prefix is then closed.
    """
    for rank in items_of(steps, occurrences[0]):
        is_candidate = rank > last_step[-1] >> 1
        for extension in last_step:
            is_candidate &= rank != extension >> 1
        position = ZERO
        while is_candidate and position < unsigned(len(occurrences)):
            place = unsigned(occurrences[position])
            is_candidate = next_step(index, unsigned(rank), place, place + ONE) == place
            position += ONE
        if is_candidate:
            return True
    return False
