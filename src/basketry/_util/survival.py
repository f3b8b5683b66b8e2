"""How many come to an event, and how soon, when some could not be watched for long enough."""

from typing import NamedTuple

import numpy as np

from basketry.engine.arrays.sets import Array, offsets_of

#: Sums of logarithms are not exact, so a curve that is this close to a height has reached it.
_TOLERANCE = 1e-7
#: In place of a share of 0 that is still waiting, which has no logarithm.
_NEXT_TO_NONE = 1e-20


class Incidence(NamedTuple):
    shares: Array  # by group: the share that comes to the event
    medians: Array  # by group: the wait within which half of that share does; NaN if none does


def kaplan_meier(groups: Array, waits: Array, happened: Array, n_groups: int) -> Incidence:
    """Kaplan and Meier's estimate for each group. A wait, in whole days, ends in the event or else is censored."""
    keys = groups.astype(np.int64) << 32 | waits.astype(np.int64) << 1 | ~happened  # On one day, events come first.
    keys.sort()
    events = np.flatnonzero(keys & 1 == 0)
    groups, waits, ends = keys[events] >> 32, keys[events] >> 1 & 2**31 - 1, np.cumsum(np.bincount(groups))

    # Each event leaves 1 - 1 / n of the n who were still waiting.
    logs = np.append(0, np.cumsum(np.log(np.maximum(1 - 1 / (ends[groups] - events), _NEXT_TO_NONE))))
    offsets = offsets_of(np.bincount(groups, minlength=n_groups))
    shares, curves = -np.expm1(np.diff(logs[offsets])), -np.expm1(logs[1:] - logs[offsets[groups]])
    n_before_half = np.bincount(groups[curves < shares[groups] / 2 - _TOLERANCE], minlength=n_groups)
    medians, has_events = np.full(n_groups, np.nan), np.diff(offsets) > 0
    medians[has_events] = waits[(offsets[:-1] + n_before_half)[has_events]]
    return Incidence(np.abs(shares), medians)
