"""The message for a result that is too large. Every setting that it advises has been tried, and fits."""

import math
from typing import Any

import numpy as np

from basketry._util.resources import OverBudget, Resources
from basketry.engine.fpgrowth.workspace import NO_LIMIT
from basketry.errors import TooManyResults
from basketry.mining.request import MiningRequest
from basketry.mining.thresholds import Threshold, count_for_support

#: So many counts are tried for advice, which keeps a refusal to a second or two.
_ADVICE_TRIALS = 8


def refusal(request: MiningRequest[Any], threshold: Threshold) -> TooManyResults:
    floor = threshold.count(request.n_baskets, request.default_floor)
    asked = f"at min_count={floor}" if threshold.wanted is None else f"for top={threshold.wanted}"
    advice = _advice(request, threshold, floor, request.resources.for_trial(request.advice_bytes).quiet())
    subject = f"The {request.noun} {asked}{request.needing}"
    return TooManyResults(
        f"{subject} would take more than max_memory ({in_units(request.resources.max_bytes)}). {advice}"
    )


def _advice(request: MiningRequest[Any], threshold: Threshold, floor: int, limits: Resources) -> str:
    """A higher count that gives something, and the first other setting that does so at the caller's own count."""
    sentences = []
    count, size = _count_that_fits(request, floor, limits)
    if size:
        sentences.append(f"min_count={count} fits, and gives {size:,}.")
        if threshold.min_support is not None:
            sentences.append(f"That is min_support={_as_support(count, request.n_baskets)}.")
    # An analysis that mines for its user sets its own length limit, and has no such setting to offer.
    shortened = [] if size and request.max_len < NO_LIMIT else request.shortened()
    others = {f"max_len={shorter.max_len}": shorter for shorter in shortened if shorter.max_len > 1}
    for setting, other in (others | request.compact_forms()).items():
        if n_found := _size_if_it_fits(other, floor, limits):
            sentences.append(f"{'With no higher count, ' if size else ''}{setting} fits, and gives {n_found:,}.")
            break
    return " ".join(sentences) or f"min_count={count} fits but gives none, so raise max_memory."


def _count_that_fits(request: MiningRequest[Any], too_low: int, limits: Resources) -> tuple[int, int]:
    """A low count that fits, found by halving the range on a log scale, and the number of results that it gives."""
    fits, size = request.highest_count + 1, 0
    for trial_number in range(2 * _ADVICE_TRIALS):
        if fits - too_low < 2 or (size and trial_number >= _ADVICE_TRIALS):
            break
        trial = max(too_low + 1, math.isqrt(too_low * fits))
        if (n_found := _size_if_it_fits(request, trial, limits)) is None:
            too_low = trial
        else:
            fits, size = trial, n_found
    return fits, size


def _size_if_it_fits(request: MiningRequest[Any], min_count: int, limits: Resources) -> int | None:
    try:
        return len(request.find(min_count, limits))
    except OverBudget:
        return None


def _as_support(count: int, n_baskets: int) -> str:
    """The shortest decimal that means this count when it is given as `min_support`."""
    for n_digits in range(17):
        support = (count * 10**n_digits // n_baskets) / 10**n_digits
        if support and count_for_support(support, n_baskets) == count:
            break
    return np.format_float_positional(support, trim="-")


def in_units(n_bytes: float) -> str:
    power = min(3, int(math.log(max(n_bytes, 1), 1000) + 1e-9))
    return f"{n_bytes / 1000**power:.3g} {('bytes', 'kB', 'MB', 'GB')[power]}"
