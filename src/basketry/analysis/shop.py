"""The one way into every analysis. Names, charges, times, money, memory and threads are decided here, once."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from basketry._util.display import listed
from basketry._util.resources import Resources
from basketry._util.warning import warn
from basketry.data.basket_data import BasketData
from basketry.data.calendar import with_readable_times
from basketry.data.charges import fees_of, without_fees
from basketry.data.customers import persons
from basketry.data.money import currencies_of, summable_money
from basketry.data.relabelling import described
from basketry.data.visits import Visits
from basketry.engine.arrays.sets import Array
from basketry.errors import InputError, SettingError
from basketry.reading import as_baskets

_FEES_NAMED = 10
#: No shop takes so much for one product in one basket, in any currency, and sums of far more would overflow.
_MOST_MONEY = 1e18


@dataclass(eq=False)
class Shop:
    """A shop's baskets, ready for any analysis. What only some of them use is worked out when it is first asked for."""

    baskets: BasketData  # of products alone, by name where they have one. Any times that they have can be read.
    with_fees: BasketData  # the same rows and item codes, with the charges
    resources: Resources
    has_unclear_times: bool = False
    subject: Array | None = None  # for each item code, whether `about` names it; None if the whole shop is meant

    @cached_property
    def is_product(self) -> Array:
        """For each item code, whether it was sold and is no charge."""
        return self.baskets.item_counts > 0

    @cached_property
    def fees(self) -> Array:
        """The codes of the charges that were left out."""
        return np.flatnonzero((self.with_fees.item_counts > 0) & ~self.is_product)

    @cached_property
    def customers(self) -> Array | None:
        """Each row's customer, or -1 for none or an account that many people share. None if nobody came back."""
        return persons(self.baskets)

    @cached_property
    def visits(self) -> Visits:
        return Visits.of(self.baskets.sets.size, self.baskets.times(), self.customers)

    @cached_property
    def money(self) -> Array | None:
        """What was paid for each element of `baskets.sets`, unless nothing has a price or they cannot be added up."""
        _refuse_huge_sums(self.with_fees)
        money = summable_money(self.baskets)
        if money is None and (currencies := currencies_of(self.baskets)):
            warn(
                f"The prices are in {listed(currencies, 5)}, which cannot be added up, so no money is given. "
                'To count one currency, read with keep="currency" and filter the baskets.'
            )
        return money if money is not None and money.any() else None

    @cached_property
    def margins(self) -> Array | None:
        """The margin of each element of `baskets.sets`, or NaN; None unless some are known."""
        margins = None if self.money is None else self.baskets.margins
        return None if margins is None or np.isnan(margins).all() else margins


def _refuse_huge_sums(baskets: BasketData) -> None:
    if baskets.money is not None and len(huge := np.flatnonzero(np.abs(baskets.money) > _MOST_MONEY)):
        name = listed(baskets.catalogue.column(baskets.sets.codes[huge[:1]]).to_list())
        raise InputError(
            f"{name} sold for {baskets.money[huge[0]]:.3g} in one basket, and no sum above {_MOST_MONEY:.0e} can be "
            "right. Mend its price or quantity, or name the right column with price=."
        )


def open_shop(
    data: Any,
    *,
    about: Any = None,
    keep_fees: bool = False,
    max_memory: int | str | None = None,
    n_jobs: int | None = None,
    needs_times: bool = False,
) -> Shop:
    """Prepare baskets, or anything that `read` takes. Warnings say what was left out.

    With `needs_times`, the question itself is about time, so dates that cannot be read are an error.
    """
    resources = Resources.of(max_memory, n_jobs)
    given = described(as_baskets(data, "all", n_threads=resources.n_threads))
    if needs_times:
        given.times()
    baskets = with_readable_times(given)
    products = baskets if keep_fees else _without_charges(baskets)
    return Shop(products, baskets, resources, baskets is not given, _subject(products, baskets, about))


def _without_charges(baskets: BasketData) -> BasketData:
    if not len(fees := fees_of(baskets)):
        return baskets
    names = listed(baskets.catalogue.column(fees).to_list(), _FEES_NAMED)
    warn(
        f"Left out, because their names say that they are charges or placeholders: {names}. keep_fees=True keeps them."
    )
    return without_fees(baskets, fees)


def _subject(products: BasketData, with_fees: BasketData, about: Any) -> Array | None:
    if about is None:
        return None
    is_named = products.catalogue.select(about, "about")
    subject: Array = is_named & (products.item_counts > 0)
    if not subject.any():
        if with_fees.item_counts[is_named].any():
            raise SettingError(
                f"about={about!r:.80} names only charges, which are left out. keep_fees=True keeps them."
            )
        raise SettingError(f"about={about!r:.80} names no product that is in these baskets.")
    return subject
