"""Corrections for testing many hypotheses at once."""

import numpy as np

from basketry.engine.arrays.sets import Array


def benjamini_hochberg(p_values: Array, n_tests: float) -> Array:
    """For each p-value, the lowest false discovery rate at which it passes.

    They may be only some of `n_tests`, the others having been too high to matter. SciPy's function would need all.
    """
    order, adjusted = np.argsort(p_values, kind="stable"), np.empty(len(p_values))
    scaled = p_values[order] * n_tests / np.arange(1, len(order) + 1)
    adjusted[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return np.minimum(1, adjusted)
