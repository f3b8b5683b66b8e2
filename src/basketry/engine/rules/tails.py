"""The p-value of a count, from its mean and its variance."""

import math

import numpy as np

from basketry.engine.arrays.sets import Array
from basketry.engine.runtime.jit import kernel, step


def upper_tails(excess: Array, variance: Array) -> Array:
    """`upper_tail` of each of some counts. SciPy's `gammainc` gives the same, but is slow to import."""
    tails = np.empty(len(excess))
    _fill_tails(np.ascontiguousarray(excess), np.ascontiguousarray(variance), tails)
    return tails


@kernel
def _fill_tails(excess: Array, variance: Array, tails: Array) -> None:
    for test in range(len(tails)):
        tails[test] = upper_tail(excess[test], variance[test])


@step
def upper_tail(excess: float, variance: float) -> float:
    """The chance that a Poisson count with this variance passes its mean by `excess` or more.

    Among sums of yes-or-no draws with one variance, the Poisson has the longest tail. A binomial of the same mean and
    variance has too short a one where a few huge baskets hold nearly everything.
    """
    if variance <= 0 or excess <= math.sqrt(variance):  # The tail is then over a tenth, which no correction passes.
        return 1.0
    count = variance + excess
    term = tail = math.exp(count * math.log(variance) - variance - math.lgamma(count + 1))
    while term > 1e-8 * tail:
        count += 1
        term *= variance / count
        tail += term
    return min(1.0, tail)
