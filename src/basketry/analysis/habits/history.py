"""A shop's purchases, or the reason why it cannot be asked about customers over time."""

import numpy as np

from basketry._util.display import counted
from basketry._util.warning import warn
from basketry.analysis.shop import Shop
from basketry.data.purchases import Purchases, purchases_of
from basketry.errors import InputError, TooManyResults

#: The peak for one item of one basket, while the purchases are sorted and in any pass over all of them.
_ELEMENT_BYTES = 100
_LEAST_SPARE_BYTES = 8_000_000


def open_purchases(shop: Shop, element_bytes: int = _ELEMENT_BYTES) -> Purchases:
    """The purchases, for a question that cannot be answered without them."""
    if shop.baskets.customers() is None:
        raise InputError("This needs to know who bought each basket. Name the column of customers with customer=.")
    if shop.baskets.times() is None:
        raise InputError("This needs to know when each basket was bought. Name the column of dates with time=.")
    if shop.customers is None:
        codes = np.asarray(shop.baskets.customers())
        if np.bincount(codes + 1, shop.baskets.weights)[1:].max(initial=0) <= 1:
            raise InputError("No customer has two baskets. Check that customer= names the column of customers.")
        raise InputError(
            "There are too few customers who came back. Each of those has so many of the baskets that it looks like "
            "an account that many people share, and such accounts are left out."
        )
    spare_bytes(shop, element_bytes)
    if (purchases := purchases_of(shop.baskets, shop.visits)) is None:
        raise InputError("No basket has both a customer and a date.")
    if n_stray := int(shop.baskets.weights[shop.visits.is_timed & ~shop.visits.is_in_trading_period].sum()):
        warn(f"Left out {counted(n_stray, 'basket')} with a date far from all the others.")
    return purchases


def spare_bytes(shop: Shop, element_bytes: int = _ELEMENT_BYTES) -> float:
    """The memory that is left for work that can be done in smaller steps."""
    held = element_bytes * len(shop.baskets.sets.codes)
    if held + _LEAST_SPARE_BYTES > shop.resources.max_bytes:
        enough = (held + _LEAST_SPARE_BYTES) // 10**6 + 1
        raise TooManyResults(f'Following these customers takes more memory. max_memory="{enough} MB" fits.')
    return shop.resources.max_bytes - held
