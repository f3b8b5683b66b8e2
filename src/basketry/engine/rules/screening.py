"""A quick floor under the p-value of a rule between two items, from how often each is in baskets of each size.

Among millions of pairs, it rules most out before their own baskets are counted by size. Not knowing which baskets with
the antecedent hold the consequent too, it takes for each whichever answer favours the rule.
"""

from typing import NamedTuple

import numpy as np

from basketry.engine.arrays.sets import Array
from basketry.engine.rules.tails import upper_tail
from basketry.engine.runtime.jit import kernel, reordering_step, signed, step
from basketry.engine.runtime.threads import in_threads, spans

_RULES_PER_CALL = 1 << 16
#: The floors are lowered by this share, for the rounding of float32.
_MARGIN = 1e-3
#: Within so many standard deviations, the p-value is above this. Most pairs are, and their tails need not be summed.
_FAINT, _FAINT_P = 2, 0.02


class _Profiles(NamedTuple):
    """float32, by item and then by class of size. A rule's moment is at least the product of its items' two rows."""

    counts: Array  # as an antecedent, for the mean
    spreads: Array  # and for the variance
    shares: Array  # as a consequent, for the mean
    variances: Array


def least_pair_p(
    up_to_class: Array, last_class: Array, antecedents: Array, consequents: Array, counts: Array, n_threads: int
) -> Array:
    """For each rule, a p-value that its test against baskets of like size cannot beat.

    Args:
        up_to_class: For each item and then for all baskets, as `count_by_size` gives it.
        last_class: That of `Bands`.
        antecedents: Each rule's row of `up_to_class`; likewise `consequents`.
    """
    profiles = _Profiles._make(np.empty(up_to_class[:-1].shape, np.float32) for _ in _Profiles._fields)
    _fill_profiles(up_to_class, last_class, np.empty((3, last_class.shape[1])), profiles)
    p_values = np.empty(len(counts))

    def work(span: tuple[int, int]) -> None:
        part = slice(*span)
        _screen(profiles, antecedents[part], consequents[part], counts[part], p_values[part])

    in_threads(work, spans(len(counts), _RULES_PER_CALL), n_threads)
    return p_values


@kernel
def _fill_profiles(up_to_class: Array, last_class: Array, by_band: Array, profiles: _Profiles) -> None:
    """A basket is in the band of its size if it lacks the consequent, and else in the band of one less."""
    shares, variances, not_sampled = by_band[0], by_band[1], by_band[2]
    ends, ends_with_it, everything = last_class[0], last_class[1], up_to_class[-1]
    for item in range(len(profiles.counts)):
        own = up_to_class[item]
        for band in range(len(ends)):
            n_baskets, n_held = _in_band(everything, ends, band), _in_band(own, ends_with_it, band)
            shares[band] = n_held / max(1, n_baskets - _in_band(own, ends, band) + n_held)
            variances[band] = shares[band] * (1 - shares[band])
            most_held = _in_band(own, ends, band) + own[ends_with_it[band]] - own[ends[band]]
            not_sampled[band] = max(0.0, 1 - most_held / max(1, n_baskets))  # the finite population correction
        without = with_it = n_before = 0
        for size_class in range(len(own)):
            without += size_class > ends[without]
            with_it += size_class > ends_with_it[with_it]
            count, n_before = own[size_class] - n_before, signed(own[size_class])
            profiles.counts[item, size_class] = count
            profiles.spreads[item, size_class] = count * min(not_sampled[without], not_sampled[with_it])
            profiles.shares[item, size_class] = min(shares[without], shares[with_it])
            profiles.variances[item, size_class] = min(variances[without], variances[with_it])


@step
def _in_band(up_to_class: Array, ends: Array, band: int) -> int:
    return signed(up_to_class[ends[band]]) - (signed(up_to_class[ends[band - 1]]) if band else 0)


@kernel
def _screen(profiles: _Profiles, antecedents: Array, consequents: Array, counts: Array, p_values: Array) -> None:
    for rule in range(len(counts)):
        first, second = antecedents[rule], consequents[rule]
        excess = counts[rule] - (1 - _MARGIN) * _dot(profiles.counts[first], profiles.shares[second])
        p_values[rule] = 1.0
        if excess > 0:
            variance = (1 - _MARGIN) * _dot(profiles.spreads[first], profiles.variances[second])
            if excess * excess < _FAINT**2 * variance:
                p_values[rule] = _FAINT_P
            else:
                p_values[rule] = upper_tail(excess, variance) if variance else 0.0


@reordering_step
def _dot(first: Array, second: Array) -> float:
    total = np.float32(0)
    for place in range(len(first)):
        total += first[place] * second[place]
    return float(total)
