"""Design effects. Baskets of one cluster, a customer or a day, are alike, so they say less than independent ones."""

import numpy as np

from basketry.analysis.compare.candidates import Tests
from basketry.analysis.compare.statistics import Statistic, quotient
from basketry.engine.arrays.sets import Array
from basketry.engine.match.crosstabs import Clusters, Crosstabs


def effective_size(totals: Array) -> Array:
    """Kish's effective sample size: how many equal clusters would say as much as those along the first axis."""
    return quotient(totals.sum(axis=0) ** 2, (totals**2).sum(axis=0))


def with_singletons(codes: Array) -> Array:
    """Cluster codes in which each row that had none, -1, has one of its own."""
    is_unknown = codes < 0
    if not is_unknown.any():
        return codes
    return np.where(is_unknown, codes.max() + np.cumsum(is_unknown), codes)


class Clustering:
    """The clusters of two sides' baskets. A basket whose cluster is unknown is one by itself."""

    def __init__(self, codes: Array, weights: Array, sides: Array, matching: Array | float) -> None:
        """`matching` is a further weight for each basket, by which the sides are matched on size."""
        side_totals = np.bincount(sides, weights * matching, 2)
        first_share = quotient(side_totals, side_totals.sum())[0]
        if codes.min() < 0:
            # A row with no cluster stands for as many separate ones as its weight: the root does that once squared.
            weights = np.where(codes < 0, np.sqrt(weights), weights)
        weights = weights * matching
        codes = with_singletons(codes)
        #: The weight of the baskets by (cluster, side).
        self.totals = np.bincount(2 * codes + sides, weights, 2 * codes.max() + 2).reshape(-1, 2)
        self._clusters = Clusters(codes.astype(np.uint32), sides, weights, self.totals)
        first, second = self.totals.T
        imbalance = ((first - first_share * (first + second)) ** 2).sum()
        #: 1 where each cluster is nested in one side, and near 0 where each is divided between them as all are.
        self.nesting = float(quotient(imbalance, imbalance + first @ second))

    def design_effects(
        self,
        crosstabs: Crosstabs,
        tests: Tests,
        statistic: Statistic,
        tables: Array,
        matching: Array,
        *,
        within_sides: bool = False,
    ) -> Array:
        """By what factor the clusters raise the variance of each difference, beyond that of independent baskets.

        Args:
            tables: Counts by (test, cell, side, stratum).
            matching: The further weight of each (side, stratum).
            within_sides: Measure clusters from the mean of their own side, not that of both. The difference itself
                then adds nothing to the variance, but a cluster that is most of its side goes unseen.
        """
        counts = (tables * matching).sum(axis=-1, keepdims=True)
        squared_weights = (tables * matching**2).sum(axis=-1).swapaxes(1, 2)  # by (test, side, cell), as scores are
        effects = [np.ones(len(tables))]
        for scorer in statistic.scorers:
            scores, factors = scorer(counts)
            if within_sides:
                scores = _centred(scores, counts[..., 0].swapaxes(1, 2))
            by_basket = (squared_weights * scores**2).sum(axis=2)
            by_cluster = crosstabs.cluster_squares(*tests, self._clusters, scores)
            if within_sides:
                by_cluster *= self._bessel_corrections()
            # Each cluster's own difference between the sides. A habit that is the same on both sides cancels out.
            signed = factors * [1, -1]
            variance = np.einsum("ts,tsr,tr->t", signed, by_cluster, signed)
            effects.append(quotient(variance, (factors**2 * by_basket).sum(axis=1)))
            # That misses the unusual clusters that a small side lacks by chance. They show in the totals over both
            # sides, which matter as far as clusters are nested in sides.
            pooled = quotient(by_cluster.sum(axis=(1, 2)), by_basket.sum(axis=1))
            effects.append(1 + self.nesting * (pooled - 1))
        return np.max(effects, axis=0)

    def _bessel_corrections(self) -> Array:
        """By (side, side), what makes up for measuring clusters from a mean that was taken from them."""
        sizes = effective_size(self.totals)
        roots = np.sqrt(quotient(sizes, np.maximum(sizes - 1, 0)))
        return np.outer(roots, roots)


def _centred(scores: Array, counts: Array) -> Array:
    """Scores by (test, side, cell), less the mean of each side's baskets."""
    return scores - quotient((scores * counts).sum(axis=2, keepdims=True), counts.sum(axis=2, keepdims=True))
