"""Bins for a column of numbers: chosen by quantiles, or from edges that the user gives."""

import itertools
import math
import re
from collections.abc import Iterable, Mapping
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np

from basketry.data.bins import Bins
from basketry.engine.arrays.sets import Array
from basketry.errors import SettingError

#: An edge may move past this share of a bin's rows to reach a rounder number.
_SLACK = 0.02
#: The least and the greatest value only label the outer bins, so they are rounded outwards to this many digits.
_OUTER_DIGITS = 4
#: Numbers of these sizes are written in full, and others with an exponent.
_PLAIN_FROM, _PLAIN_BELOW = 1e-6, 1e16
#: The labels of outer bins that have an end, as in "[18, 32)" and "[65, 79] kg".
_EDGE = r"-?\d+(?:\.\d+)?(?:e[-+]\d+)?"
_LEAST = re.compile(rf"\[(?P<edge>{_EDGE}), \S+[)\]](?P<unit>.*)")
_GREATEST = re.compile(rf"^[\[(]\S+, (?P<edge>{_EDGE})\](?P<unit>.*)")


def number_text(number: float) -> str:
    """The shortest text that reads back as the number."""
    if number and not _PLAIN_FROM <= abs(number) < _PLAIN_BELOW:
        return repr(float(number))
    return np.format_float_positional(number + 0.0, trim="-")  # Adding zero turns -0.0 into 0.0.


def checked_bins(given: Any, column: Any) -> "Bins | int | bool":
    """What `bins` says of one column, or of all if `column` is None: False, a number of bins, or the bins."""
    where = "bins" if column is None else f'bins for "{column}"'
    if given is False or isinstance(given, Bins):
        return given
    if isinstance(given, Integral) and int(given) >= 2:
        return int(given)
    edges = list(given.values() if isinstance(given, Mapping) else given) if isinstance(given, Iterable) else []
    if not edges or not all(isinstance(edge, Real | Decimal) and not math.isnan(edge) for edge in edges):
        raise SettingError(
            f"{where} must be a number of bins from 2 up, edges such as [25, 65], names with their upper edges such as "
            f"{{'young': 25, 'older': 65}}, or False; not {given!r:.60}."
        )
    for lower, upper in itertools.pairwise(edges := list(map(float, edges))):
        if lower >= upper:
            raise SettingError(
                f"The edges of {where} must rise, but {number_text(upper)} follows {number_text(lower)}."
            )
    cuts = [edge for edge in edges if math.isfinite(edge)]
    names = [
        f"({number_text(lower)}, {number_text(upper)}{']' if upper < math.inf else ')'}"
        for lower, upper in itertools.pairwise([-math.inf, *cuts, math.inf])
    ]
    if isinstance(given, Mapping):
        own = [str(name) for name, edge in zip(given, edges, strict=True) if edge > -math.inf]
        names[: len(own)] = own
    return Bins(tuple(map(_after, cuts)), tuple(names))


def quantile_bins(values: Array, counts: Array, n_bins: int, suffix: str = "") -> Bins:
    """Bins of about equal counts, for distinct ascending values. The name of each range ends in `suffix`.

    A value that would overfill a bin by itself gets its own, and the stretches beside it share the other bins.
    """
    dominant = np.flatnonzero((counts * n_bins > counts.sum()) & np.isfinite(values)).tolist()
    stretches = [slice(before + 1, after) for before, after in itertools.pairwise([-1, *dominant, len(values)])]
    sizes = np.array([counts[stretch].sum() for stretch in stretches])
    shares = np.minimum(sizes, 1)
    for _ in range(min(n_bins, len(values)) - len(dominant) - shares.sum()):
        shares[np.argmax(sizes / np.maximum(shares, 1))] += 1

    starts: list[float] = []
    names: list[str | None] = []
    lower = f"[{number_text(_rounded_outwards(values[0], ROUND_FLOOR))}"
    for stretch, share in zip(stretches, shares.tolist(), strict=True):
        for edge in _edges(values[stretch], counts[stretch], share):
            starts.append(edge)
            names.append(f"{lower}, {number_text(edge)})")
            lower = f"[{number_text(edge)}"
        if stretch.stop < len(values):
            value = float(values[stretch.stop])
            starts += [value, _after(value)]
            names += [f"{lower}, {number_text(value)})" if share else None, number_text(value)]
            lower = f"({number_text(value)}"
    names.append(f"{lower}, {number_text(_rounded_outwards(values[-1], ROUND_CEILING))}]" if shares[-1] else None)
    return Bins(tuple(starts), tuple(name and name + suffix for name in names))


def covering(bins: Bins) -> Bins:
    """Bins that were learnt from other rows, with one more for each range that those rows had no number in.

    Without them, a number past the old ones would get a label that does not hold it.
    """
    starts, lower, upper = list(bins.starts), ["-inf", *bins.names], [*bins.names[1:], "inf"]
    names = [name or f"({lower[at]}, {upper[at]})" for at, name in enumerate(bins.names)]
    least, greatest = _LEAST.match(names[0]), _GREATEST.search(names[-1])
    if least and float(least["edge"]) < min(starts, default=math.inf):
        starts.insert(0, float(least["edge"]))
        names.insert(0, f"(-inf, {least['edge']}){least['unit']}")
    if greatest and float(greatest["edge"]) >= max(starts, default=-math.inf):
        starts.append(_after(float(greatest["edge"])))
        names.append(f"({greatest['edge']}, inf){greatest['unit']}")
    return Bins(tuple(starts), tuple(names), bins.unit)


def _edges(values: Array, counts: Array, n_bins: int) -> list[float]:
    """Round numbers that part some values into bins of about equal counts. None of the bins is empty."""
    if n_bins < 2 or len(values) < 2:
        return []
    below, size = np.cumsum(counts)[:-1], counts.sum() / n_bins  # the count below each gap between two values
    goals = size * np.arange(1, n_bins)
    nearest = below[np.searchsorted(below[1:], goals, side="right")]  # The value at a quantile starts a bin.
    firsts = np.searchsorted(below, nearest - _SLACK * size)
    lasts = np.searchsorted(below, nearest + _SLACK * size, side="right")
    by_gap = {}
    for low, high in zip(values[firsts].tolist(), values[lasts].tolist(), strict=True):
        edge = _roundest(low, high)
        by_gap[int(np.searchsorted(values, edge))] = edge
    return sorted(by_gap.values())


def _roundest(low: float, high: float) -> float:
    """The number with the fewest digits that is above `low` and not above `high`."""
    if low < 0 <= high:
        return 0.0
    if not math.isfinite(high - low):
        return high
    exact = Decimal(repr(high))
    places = range(Decimal(repr(max(-low, high))).adjusted(), int(exact.as_tuple().exponent) - 1, -1)
    return next(edge for place in places if (edge := _rounded(exact, place, ROUND_FLOOR)) > low)


def _rounded_outwards(value: float, direction: str) -> float:
    if not math.isfinite(value) or (float(value).is_integer() and abs(value) < _PLAIN_BELOW):
        return value
    exact = Decimal(repr(float(value)))
    return _rounded(exact, exact.adjusted() + 1 - _OUTER_DIGITS, direction)


def _rounded(number: Decimal, place: int, direction: str) -> float:
    """A number as a multiple of 10 to the power of `place`."""
    return float(number.scaleb(-place).to_integral_value(direction).scaleb(place))


def _after(number: float) -> float:
    return math.nextafter(number, math.inf)
