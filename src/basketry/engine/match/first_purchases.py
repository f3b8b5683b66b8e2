"""Counting the first purchases that follow other first purchases, and how many chance would give.

Visits are in the order of customer and day. A customer is at risk of an item up to the visit in which they first buy
it. One block of second items is worked on at a time, so no items-by-items array is held.
"""

from typing import NamedTuple

import numpy as np

from basketry.engine.arrays.sets import Array, Sets, items_of
from basketry.engine.runtime.jit import kernel, step


class Timelines(NamedTuple):
    """Every customer's visits."""

    offsets: Array  # int64, by customer: where their visits start, and then where the last ends
    sizes: Array  # float32, by visit
    strata: Array  # int64, by visit: visits of one stratum have the same rates of first purchase
    window_ends: Array  # int64, by visit: its window is the visits after it and before this one
    openers: Sets  # by visit: the first items whose windows it opens


def exposures_of(timelines: Timelines, seconds: Sets, n_strata: int, width: int) -> Array:
    """For each stratum and second item, the total size of the visits at risk, less each customer's first.

    `seconds` has, for each visit, the items of the block that were first bought in it, numbered below `width`.
    """
    exposures = np.zeros((n_strata, width))
    _add_exposures(timelines, seconds, np.empty(width, np.float32), exposures)
    return exposures


def count_followers(timelines: Timelines, seconds: Sets, rates: Array, n_firsts: int) -> tuple[Array, Array]:
    """For each first and second item, the first purchases of the second in the first's windows, and those expected.

    `rates` has, for each stratum and second item, the first purchases for each item of a visit at risk.
    """
    width, most_visits = rates.shape[1], int(np.diff(timelines.offsets).max())
    observed, expected = np.zeros((n_firsts, width), np.uint32), np.zeros((n_firsts, width))
    at_risk, hazards = np.empty(width, np.float32), np.zeros((most_visits, width))
    _add_windows(timelines, seconds, rates.astype(np.float32), at_risk, hazards, observed, expected)
    return observed, expected


@kernel
def _add_exposures(timelines: Timelines, seconds: Sets, at_risk: Array, exposures: Array) -> None:
    for customer in range(len(timelines.offsets) - 1):
        at_risk[:] = 1
        for visit in range(timelines.offsets[customer] + 1, timelines.offsets[customer + 1]):
            for item in items_of(seconds, visit - 1):
                at_risk[item] = 0
            size, totals = timelines.sizes[visit], exposures[timelines.strata[visit]]
            for item in range(len(at_risk)):
                totals[item] += size * at_risk[item]


@kernel
def _add_windows(
    timelines: Timelines, seconds: Sets, rates: Array, at_risk: Array, hazards: Array, observed: Array, expected: Array
) -> None:
    for customer in range(len(timelines.offsets) - 1):
        start, stop = timelines.offsets[customer], timelines.offsets[customer + 1]
        _accumulate_hazards(timelines, seconds, rates, start, stop, at_risk, hazards)
        for visit in range(start, stop):
            end = timelines.window_ends[visit]
            if end == visit + 1:
                continue
            before, after = hazards[visit - start], hazards[end - 1 - start]
            followers = seconds.codes[seconds.offsets[visit + 1] : seconds.offsets[end]]
            for first in items_of(timelines.openers, visit):
                totals = expected[first]
                for item in range(len(totals)):
                    totals[item] += after[item] - before[item]
                for item in followers:
                    observed[first, item] += 1


@step
def _accumulate_hazards(
    timelines: Timelines, seconds: Sets, rates: Array, start: int, stop: int, at_risk: Array, hazards: Array
) -> None:
    """Fill a row for each of a customer's visits with each item's cumulative hazard. The first row stays 0."""
    at_risk[:] = 1
    for visit in range(start + 1, stop):
        for item in items_of(seconds, visit - 1):
            at_risk[item] = 0
        size, own_rates = timelines.sizes[visit], rates[timelines.strata[visit]]
        before, after = hazards[visit - start - 1], hazards[visit - start]
        for item in range(len(at_risk)):
            after[item] = before[item] + size * own_rates[item] * at_risk[item]
