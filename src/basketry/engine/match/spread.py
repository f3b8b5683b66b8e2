"""How the baskets that hold an itemset are spread over clusters, such as customers or days.

An itemset's baskets, the whole's, are among those of a part of it. A cluster has k of the whole's and n of the part's.
"""

from typing import NamedTuple

import numpy as np

from basketry.engine.arrays.sets import Array, Sets, items_of, stable_order
from basketry.engine.runtime.jit import kernel, step
from basketry.engine.runtime.threads import PerThread, in_threads, spans

_SETS_PER_CALL = 1 << 12

SPREAD = np.dtype(
    [
        ("n_clusters", np.float64),  # those with k above 0
        ("scatter", np.float64),  # the sum over clusters of (k - n * rate)², where the rate is that of all together
        ("largest", np.float64),  # the greatest k of any known cluster
        ("largest_cluster", np.int64),
    ]
)


class Clustering(NamedTuple):
    clusters: Array  # int32, by row. With -1, each of the baskets that the row stands for is a cluster of its own.
    weights: Array  # int64, by row


def spread_of(holders: Sets, wholes: Array, parts: Array, clustering: Clustering, n_threads: int) -> Array:
    """The SPREAD of some itemsets. `wholes` and `parts` say which of `holders` lists the rows of each."""
    spread, order = np.zeros(len(wholes), SPREAD), stable_order(parts)
    n_clusters = int(clustering.clusters.max(initial=-1)) + 1
    totals = PerThread(lambda: np.zeros((2, n_clusters)))

    def work(span: tuple[int, int]) -> None:
        n, k = totals.own()
        _add_spread(holders, wholes, parts, order[slice(*span)], clustering, n, k, spread)

    in_threads(work, spans(len(order), _SETS_PER_CALL), n_threads)
    return spread


@kernel
def _add_spread(
    holders: Sets, wholes: Array, parts: Array, order: Array, clustering: Clustering, n: Array, k: Array, spread: Array
) -> None:
    """`order` has the itemsets of one part together. `n` and `k`, by cluster, are zero before and after."""
    start = 0
    while start < len(order):
        part = parts[order[start]]
        n_known, n_alone, sum_n_squared = _add_rows(items_of(holders, part), clustering, n)
        while start < len(order) and parts[order[start]] == part:
            own, rows = spread[order[start]], items_of(holders, wholes[order[start]])
            k_known, k_alone, sum_k_squared = _add_rows(rows, clustering, k)
            own.n_clusters, sum_k_n = k_alone, k_alone
            for row in rows:
                cluster = clustering.clusters[row]
                if cluster >= 0 and k[cluster]:
                    own.n_clusters += 1
                    sum_k_n += k[cluster] * n[cluster]
                    if k[cluster] > own.largest or (k[cluster] == own.largest and cluster < own.largest_cluster):
                        own.largest, own.largest_cluster = k[cluster], cluster
                    k[cluster] = 0
            rate = (k_known + k_alone) / max(1.0, n_known + n_alone)
            own.scatter = sum_k_squared + k_alone - 2 * rate * sum_k_n + rate * rate * (sum_n_squared + n_alone)
            start += 1
        for row in items_of(holders, part):
            if clustering.clusters[row] >= 0:
                n[clustering.clusters[row]] = 0


@step
def _add_rows(rows: Array, clustering: Clustering, totals: Array) -> tuple[float, float, float]:
    """Add up some rows by cluster. Returns the weight with a cluster and without, and the totals' sum of squares."""
    known = alone = sum_squares = 0.0
    for row in rows:
        cluster, weight = clustering.clusters[row], float(clustering.weights[row])
        if cluster < 0:
            alone += weight
        else:
            known += weight
            sum_squares += weight * (2 * totals[cluster] + weight)
            totals[cluster] += weight
    return known, alone, sum_squares
