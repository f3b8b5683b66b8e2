"""Answering a request: at the caller's threshold, at the one that `top` asks for, or at one chosen for the caller."""

import contextlib
import math
from collections.abc import Iterator

import numpy as np

from basketry._util.resources import OverBudget, Resources
from basketry.mining.refusals import refusal
from basketry.mining.request import Found, MiningRequest
from basketry.mining.thresholds import DEFAULT_TOP, Threshold
from basketry.patterns.table import with_settings

#: Counts are tried under a small budget first, so that one that is far too low fails in milliseconds. It has a fixed
#: part, a part for each result that is wanted, and a part for each item, since single items are listed too.
_FIRST_TRIAL_BYTES, _TRIAL_BYTES_PER_RESULT, _TRIAL_BYTES_PER_ITEM = 8e6, 2000, 128
#: The second budget is this many times the first. Only `top` goes on to a third, which is all of `max_memory`.
_BUDGET_GROWTH = 16
#: After this many trials have passed a budget, the next budget is likelier to help than yet another count, unless
#: only a few counts are left to try.
_OVERFLOWS_PER_BUDGET, _FEW_COUNTS = 6, 8
#: Under a larger budget than the first, trials are slow, so counts that differ by this share are not told apart.
_CLOSE_ENOUGH = 0.03
#: With no threshold, an answer has the usual size if it is between these multiples of the number that is wanted.
_FEWEST_USUAL, _MOST_USUAL = 0.1, 5


class _NoCountFits(OverBudget):
    """Every count that might give enough results passes the budget. `too_high` fits, and gives too few."""

    def __init__(self, too_high: int) -> None:
        self.too_high = too_high


def answer(request: MiningRequest[Found], threshold: Threshold, usual_size: int = DEFAULT_TOP) -> Found:
    """What a request gives at a threshold, or `TooManyResults` with settings that fit."""
    floor, limits = threshold.count(request.n_baskets, request.default_floor), request.resources
    with contextlib.suppress(OverBudget):  # Leaving the block frees the search's memory before any advice is tried.
        if threshold.top is not None:
            budgets = [*_trial_budgets(request, threshold.top, limits), limits]
            return with_settings(_lower_until_enough(request, threshold.top, floor, budgets), top=int(threshold.top))
        if threshold.is_fixed:
            return request.find(floor, limits)
        return with_settings(_of_usual_size(request, usual_size, floor, limits), top=usual_size)
    raise refusal(request, threshold)


def _trial_budgets(request: MiningRequest[Found], wanted: int, limits: Resources) -> list[Resources]:
    first = max(_FIRST_TRIAL_BYTES, _TRIAL_BYTES_PER_RESULT * wanted, _TRIAL_BYTES_PER_ITEM * request.n_items)
    return [limits.for_trial(first), limits.for_trial(_BUDGET_GROWTH * first)]


def _lower_until_enough(request: MiningRequest[Found], wanted: int, floor: int, budgets: list[Resources]) -> Found:
    """The result at the highest count that gives `wanted` results, or at the floor. Raises `_NoCountFits`.

    The count falls in growing strides until it gives enough or passes the budget. Then the gap between the counts that
    are too high and too low is halved. When it closes, the count that was too low is tried under the next budget.
    """
    counts = np.sort(request.item_counts)[::-1]
    too_high = stride = max(floor, request.highest_count) + 1
    # In sparse data the results are mostly pairs, and so many pairs need about this many items.
    trial = int(counts[min(math.isqrt(2 * wanted), len(counts) - 1)]) if len(counts) else floor
    for limits in budgets:
        too_low, n_overflows = 0, 0
        while True:
            trial = max(trial, floor)
            try:
                if (found := request.find_top(wanted, trial, limits, or_fewer=trial == floor)) is not None:
                    return found
                too_high, stride = trial, 2 * stride
            except OverBudget:
                too_low, n_overflows = trial, n_overflows + 1
            gap = too_high - too_low
            is_closed = gap <= max(1, 0 if limits is budgets[0] else too_high * _CLOSE_ENOUGH)
            needs_more = n_overflows >= _OVERFLOWS_PER_BUDGET and gap > _FEW_COUNTS and limits is not budgets[-1]
            if too_low and (is_closed or needs_more):
                break
            trial = (too_high + too_low) // 2 if too_low else max(too_high - stride, too_high // 2)
        trial, stride = too_low, too_high - too_low
    raise _NoCountFits(too_high)


def _of_usual_size(request: MiningRequest[Found], wanted: int, floor: int, limits: Resources) -> Found:
    """The first candidate with about `wanted` results, or else the one that comes nearest."""
    budgets, nearest = _trial_budgets(request, wanted, limits), None

    def size(found: Found) -> int:
        return len(request.counts_towards_top(found))

    def distance(found: Found) -> tuple[float, int]:
        """Too many results count twice as much as too few. Between equals, the search that went lower is better."""
        ratio = math.log(max(size(found), 0.5) / wanted)
        return max(-ratio, 2 * ratio), found.metadata.min_count

    for number, found in enumerate(_candidates(request, wanted, floor, budgets)):
        is_all_there_is = number == 0 and found.metadata.min_count == floor
        if size(found) <= _MOST_USUAL * wanted and (size(found) >= _FEWEST_USUAL * wanted or is_all_there_is):
            return found
        nearest = found if nearest is None else min(nearest, found, key=distance)
    # Where the caller's own limit may be what left nothing, a refusal says so and an empty answer would not.
    if nearest is None or (
        not len(nearest) and nearest.metadata.min_count > floor and limits.max_bytes <= budgets[0].max_bytes
    ):
        raise OverBudget
    return nearest


def _candidates(request: MiningRequest[Found], wanted: int, floor: int, budgets: list[Resources]) -> Iterator[Found]:
    """Answers to a call with no threshold, in order of preference.

    They are the result of `top`, and that of the next higher count, which leaves out the ties that can make the first
    very large. Then come the same two under each of a few length limits.
    """
    for limited in [request, *request.shortened()]:
        try:
            found = _lower_until_enough(limited, wanted, floor, budgets)
        except _NoCountFits as stop:
            higher = stop.too_high
        else:
            yield found
            higher = found.metadata.min_count + 1
        with contextlib.suppress(OverBudget):
            yield limited.find(higher, budgets[-1])
