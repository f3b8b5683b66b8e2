"""How a product's popularity, or a rule's association, differs between two sides.

Both come from Mantel and Haenszel's odds ratio over strata, which are bands of basket size. `tables` holds counts of
baskets by (test, cell, side, band), with the cells of `engine.match.crosstabs`. With one band, size is not allowed for.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import special

from basketry.engine.arrays.sets import Array

#: The cells: which sides of a rule a basket holds.
NEITHER, ANTECEDENT, CONSEQUENT, BOTH = range(4)

#: A rule's confidence only confirms what its odds ratio shows, so it needs this share of the standard errors.
_CONFIRMING_SHARE = 2 / 3
#: Below this many standard errors there is no finding, and the quick test of odds ratios will do.
_FAINT = 1.5
#: Halvings that find the expected counts to a millionth of the smallest cells.
_HALVINGS = 20


class Difference(NamedTuple):
    """For each test, how the first side differs from the second."""

    z: Array  # in standard errors, if every basket were independent
    first: Array  # `first / second` is the ratio between the sides; each is on the scale of a count
    second: Array


class Statistic(NamedTuple):
    difference: Callable[[Array], Difference]
    #: One for each figure that must differ. From tables of one band, it gives what a basket adds to its side's figure,
    #: by (test, side, cell), and each side's factor in the difference, by (test, side).
    scorers: list[Callable[[Array], tuple[Array, Array]]]


def quotient(above: Array, below: Array) -> Array:
    """`above / below`, and 0 where `below` is 0."""
    return np.divide(above, below, out=np.zeros(np.broadcast(above, below).shape), where=below != 0)


def matching_weights(totals: Array) -> Array:
    """For baskets by (..., side, band), the weights that give both sides the same number in each band."""
    return quotient(totals[..., ::-1, :], totals.sum(-2, keepdims=True))


def _share(tables: Array, lacking: int, holding: int) -> Difference:
    """Among the baskets of two cells, the share that is in the second."""
    held, lacked = tables[:, holding], tables[:, lacking]
    totals = held + lacked
    first, second = (held * quotient(lacked[:, ::-1], totals.sum(1, keepdims=True))).sum(2).T
    # This variance lies between those of the count seen and the count expected. Either alone gives false alarms for
    # a rare product on a small side: the first where it is absent by chance, the second where it sells by chance.
    z = quotient(first - second, np.sqrt((first + second) / 2))
    matched_counts = (held * matching_weights(totals)).sum(2)
    return Difference(z, matched_counts[:, 0], matched_counts[:, 1])


def _share_scores(tables: Array, lacking: int, holding: int) -> tuple[Array, Array]:
    totals = tables[:, lacking, :, 0] + tables[:, holding, :, 0]
    # Scores are taken from the share of both sides together. A customer who has most of a side's baskets sets that
    # side's own share, and would seem not to stray from it.
    share = quotient(tables[:, holding, :, 0].sum(1), totals.sum(1))[:, None]
    scores = np.zeros((len(tables), 2, 4))
    scores[..., lacking], scores[..., holding] = -share, 1 - share
    return scores, totals[:, ::-1]


def _odds_ratio(tables: Array) -> Difference:
    """Whether the sides have one odds ratio.

    A real tie is often closer in small baskets, so each band has the same weight on both sides. The variance is
    taken at the odds ratio of both sides together.
    """
    neither, antecedent, consequent, both = tables.swapaxes(0, 1)
    totals = tables.sum(1)
    matching = matching_weights(totals)
    weights = quotient(matching, totals)
    agreeing, differing = weights * both * neither, weights * antecedent * consequent
    agree, differ = agreeing.sum(2), differing.sum(2)
    # Matching shrinks the larger side to the smaller. The common odds ratio weighs each side by its real size.
    side_weights = quotient(agree + differ, (matching * (agreeing + differing)).sum(2))
    odds_ratio = quotient((side_weights * agree).sum(1), (side_weights * differ).sum(1))[:, None, None]
    differing = odds_ratio * differing
    agreeing_sum = weights * (both + neither)
    # A tight pair may have no basket with just one of its items, so take no fewer than its odds ratio implies.
    differing_sum = weights * np.maximum(
        odds_ratio * (antecedent + consequent), 2 * np.sqrt(odds_ratio * both * neither)
    )
    # A product of two counts varies by itself times their sum, which is too little where it happens to be small.
    # Robins, Breslow and Greenland's variance uses the mean of both products, which is too little where one is large.
    variances = np.maximum(
        (agreeing * agreeing_sum + differing * differing_sum).sum(2),
        ((agreeing + differing) * (agreeing_sum + differing_sum)).sum(2) / 2,
    )
    factors = quotient(differ[:, ::-1], differ.sum(1, keepdims=True))
    first, second = (factors * agree).T
    return Difference(quotient(first - second, np.sqrt((factors**2 * variances).sum(1))), first, second)


def _odds_ratio_scores(tables: Array) -> tuple[Array, Array]:
    totals = tables.sum((1, 3))
    shares = quotient(tables[..., 0], totals[:, None]).swapaxes(0, 1)
    neither, antecedent, consequent, both = shares
    differ = totals * antecedent * consequent
    odds_ratio = quotient((totals * both * neither).sum(1), differ.sum(1))[:, None]
    slopes = np.array([both, -odds_ratio * consequent, -odds_ratio * antecedent, neither])
    excess = both * neither - odds_ratio * antecedent * consequent  # for each basket; the scores add up to it
    return np.moveaxis(slopes - excess, 0, -1), differ[:, ::-1]


def _likelihood_ratio_z(cells: Array) -> Array:
    """The likelihood-ratio test of one odds ratio on both sides, from counts by (test, cell, side).

    It needs no bands, and is then keener than `_odds_ratio` where a cell has only a few baskets.
    """
    # The expected counts keep every margin: these four cells give up some number, and the other four each gain it.
    gives = np.array([[True, False], [False, True], [False, True], [True, False]])
    givers, takers = cells[:, gives].T, cells[:, ~gives].T
    low, high = -takers.min(0), givers.min(0)
    for _ in range(_HALVINGS):
        moved = (low + high) / 2
        is_short = (givers - moved).prod(0) > (takers + moved).prod(0)
        low, high = np.where(is_short, moved, low), np.where(is_short, high, moved)
    deviance = 2 * (special.kl_div(givers, givers - moved) + special.kl_div(takers, takers + moved)).sum(0)
    return np.sign(moved) * np.sqrt(abs(deviance))


def _association(tables: Array) -> Difference:
    """The odds ratio and the confidence must both differ, in one direction. The ratio is that of the odds ratios.

    Confidence alone rises where the consequent simply sells more. The odds ratio alone falls where the two sell more
    as a set, as a range of Christmas cards does in December.
    """
    odds, confirmed = _odds_ratio(tables), _share(tables, ANTECEDENT, BOTH).z / _CONFIRMING_SHARE
    if tables.shape[-1] == 1:
        notable = np.flatnonzero((abs(odds.z) > _FAINT) & (abs(confirmed) > _FAINT))
        odds.z[notable] = _likelihood_ratio_z(tables[notable, ..., 0])
    weaker = np.where(abs(confirmed) < abs(odds.z), confirmed, odds.z)
    return odds._replace(z=np.where(np.sign(confirmed) == np.sign(odds.z), weaker, 0))


POPULARITY = Statistic(
    partial(_share, lacking=NEITHER, holding=CONSEQUENT), [partial(_share_scores, lacking=NEITHER, holding=CONSEQUENT)]
)
ASSOCIATION = Statistic(_association, [_odds_ratio_scores, partial(_share_scores, lacking=ANTECEDENT, holding=BOTH)])
