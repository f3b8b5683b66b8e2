"""Corrections for testing many hypotheses at once, and for observations that are not independent."""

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


def design_effect(values: Array, clusters: Array | None, weights: Array | None = None) -> float:
    """How many times the variance of a mean grows because its values come in clusters, such as a customer's baskets.

    Multiply a standard error by its root, or divide a sample's size by it for the effective sample size. It is the
    cluster-robust (sandwich) variance over the usual one, and at least 1. Few clusters give an unsure variance, so it
    is raised until a normal 95% interval is as wide as Student's (Korn and Graubard, 1998).

    Args:
        clusters: For each value a code from 0, or -1 where it is independent of all others.
        weights: How many observations each value stands for.
    """
    from scipy import special

    weights = np.ones(len(values)) if weights is None else weights
    if clusters is None or not (is_clustered := clusters >= 0).any():
        return 1.0
    if np.all(values == values[0]):
        return 1.0
    deviations = values - np.average(values, weights=weights)
    squares = weights * deviations**2
    totals, sizes = (
        np.bincount(clusters[is_clustered], each[is_clustered]) for each in (weights * deviations, weights)
    )
    # Kish's effective number: a few large clusters among many small ones count as few.
    n_clusters = weights.sum() ** 2 / (np.sum(sizes**2) + weights[~is_clustered].sum())
    if n_clusters < 2:
        return float(weights.sum() / n_clusters)
    variance = (np.sum(totals**2) + squares[~is_clustered].sum()) * n_clusters / (n_clusters - 1)
    widening = special.stdtrit(n_clusters - 1, 0.975) / special.ndtri(0.975)
    return max(1.0, float(variance / squares.sum() * widening**2))


def may_be_chance(rate: float) -> str:
    """A false discovery rate in words."""
    if rate and (1 / rate).is_integer():
        return f"up to 1 in {1 / rate:,.0f} may be chance"
    return f"up to {100 * rate:g}% may be chance"
