"""Bands of basket size, within which baskets count as alike."""

import numpy as np

from basketry.engine.arrays.sets import Array


def band_tops(largest: int, growth: float) -> Array:
    """The largest size in each band, from 0 up to `largest`. Each is larger than the last by that share, or by 1.

    `np.searchsorted(tops, sizes)` gives the band of each of some sizes.
    """
    tops = [0]
    while tops[-1] < largest:
        tops.append(min(largest, tops[-1] + max(1, int(tops[-1] * growth))))
    return np.array(tops)
