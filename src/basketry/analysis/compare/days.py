"""Allowing for days. Weather, an event or an empty shelf moves all of a day's baskets together."""

import numpy as np
from scipy import special

from basketry._util.display import counted
from basketry.analysis.compare.clusters import Clustering, effective_size
from basketry.data.visits import Visits
from basketry.engine.arrays.sets import Array

#: A month or a weekday needs baskets on so many days. With fewer, it cannot be told from what happened on them.
_FEWEST_DAYS = 3
#: Dates that are never closer than this stand for whole months, and say nothing of the day.
_SHORTEST_MONTH = 28


def day_codes(visits: Visits) -> Array | None:
    """Each row's day as a code from 0, or -1 where it is unknown. None if the data does not tell days apart."""
    dates, positions = np.unique(visits.days[visits.is_timed], return_inverse=True)
    if not (np.diff(dates) < _SHORTEST_MONTH).any():
        return None
    codes = np.full(len(visits.days), -1)
    codes[visits.is_timed] = positions
    return codes


def why_too_few_days(days: Array) -> str | None:
    """Why baskets with these day codes cannot speak for a period of the calendar, if they cannot."""
    n_days = int(np.count_nonzero(np.bincount(days[days >= 0])))
    return f"it has {counted(n_days, 'day')}, and the tests need {_FEWEST_DAYS}" if n_days < _FEWEST_DAYS else None


def allow_for_days(z: Array, design_effects: Array, days: Clustering) -> Array:
    """What is left of `z`, given design effects that were estimated from only so many days.

    The quotient has Student's distribution. Only the variance beyond that of independent baskets is an estimate, so
    by Satterthwaite's rule there are more degrees of freedom the smaller that part is.
    """
    n_days = effective_size(days.totals.sum(axis=1))
    estimated_share = 1 - 1 / design_effects
    with np.errstate(divide="ignore"):
        degrees = max(1.0, float(n_days) - 2) / estimated_share**2
    t = z / np.sqrt(design_effects)
    return np.minimum(t, -special.ndtri(special.stdtr(degrees, -t)))
