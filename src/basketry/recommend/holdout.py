"""Holding out baskets, and hiding an item from each."""

from typing import NamedTuple

import numpy as np

from basketry.data.basket_data import BasketData, take_rows
from basketry.data.catalogue import Catalogue
from basketry.data.matching import codes_in
from basketry.data.visits import Visits
from basketry.engine.arrays.sets import Array, Sets
from basketry.errors import InputError, SettingError

#: More carts than this narrow a hit rate's interval by less than a point, so a sample of so many is taken.
MAX_CARTS = 20_000


class HoldoutCarts(NamedTuple):
    """Baskets that each lack one item."""

    carts: BasketData
    hidden: Array  # the code of that item
    rows: Array  # the row of the baskets that each cart was made from

    def reciprocal_ranks(self, answers: Sets, catalogue: Catalogue) -> Array:
        """For each cart, 1 / the rank of its hidden item in its answer, or 0."""
        own, carts = self.carts.catalogue, answers.owners()
        hidden = codes_in(own, catalogue)[self.hidden]
        hits, reciprocal = np.flatnonzero(answers.codes == hidden[carts]), np.zeros(answers.size)
        reciprocal[carts[hits]] = 1 / (hits - answers.offsets[carts[hits]] + 1)
        return reciprocal


def hide_one(baskets: BasketData, generator: np.random.Generator, most: int = MAX_CARTS) -> HoldoutCarts:
    rows = np.flatnonzero(baskets.sets.lengths() > 1)
    if not len(rows):
        raise InputError("No basket to test on holds two items or more, so none can have an item hidden.")
    ends = np.cumsum(baskets.weights[rows])
    picked = np.sort(generator.choice(ends[-1], most, replace=False)) if ends[-1] > most else np.arange(ends[-1])
    rows = rows[np.searchsorted(ends, picked, side="right")]
    sets = baskets.sets.take(rows).ascending()
    places = sets.offsets[:-1] + generator.integers(sets.lengths())
    carts = Sets.from_lengths(sets.lengths() - 1, np.delete(sets.codes, places))
    return HoldoutCarts(BasketData(carts, np.ones(len(rows), np.int64), baskets.catalogue), sets.codes[places], rows)


def split(baskets: BasketData, test_share: float, generator: np.random.Generator) -> tuple[BasketData, BasketData, str]:
    """Baskets to train on, baskets to test on, and how those were chosen. A basket with no time is trained on."""
    visits, weights = Visits.of(baskets.sets.size, baskets.times(), None), baskets.weights
    if visits.spans_time:
        latest_first, n_wanted, held_out = (
            visits.order[::-1],
            round(test_share * weights[visits.is_timed].sum()),
            "latest",
        )
        n_later = np.cumsum(weights[latest_first]) - weights[latest_first]
        tested = np.empty_like(weights)
        tested[latest_first] = np.clip(n_wanted - n_later, 0, weights[latest_first])
    else:
        tested, held_out = generator.binomial(weights, test_share), "random"
    if not 0 < tested.sum() < weights.sum():
        raise SettingError(
            f"test_share={test_share} of {len(baskets):,} baskets leaves none to train on or to test on."
        )

    def part(shares: Array) -> BasketData:
        return take_rows(baskets, shares > 0, shares[shares > 0])

    return part(weights - tested), part(tested), held_out
