"""Which items of two data sets are the same. Set operations, rescoring and carts all go by this."""

import numpy as np

from basketry._util.display import counted, listed
from basketry._util.warning import warn
from basketry.data.basket_data import BasketData
from basketry.data.catalogue import Catalogue, tidy_key
from basketry.engine.arrays.recoding import NO_ITEM, recoded_copy
from basketry.engine.arrays.sets import Array, Sets

_ITEMS_NAMED = 10


def codes_in(own: Catalogue, other: Catalogue, *, one_to_one: bool = False) -> Array:
    """For each item of one catalogue, its code in another, or NO_ITEM.

    Items pair off by id and then by name: first as they are written and then, if either side was tidied, without regard
    to case and spaces. With `one_to_one` no item is in two pairs, so that a set keeps its length.
    """
    if own is other:
        return np.arange(len(own), dtype=np.uint32)
    columns = [own.labels]
    if own.has_ids and _share_ids(own, other):
        columns.insert(0, own.ids.to_list())
    codes, taken = [NO_ITEM] * len(own), set[int]()
    for loosely in (False, own.tidy or other.tidy):
        for labels in columns:
            for code, label in enumerate(labels):
                if codes[code] != NO_ITEM:
                    continue
                found = other.find(label, loosely=loosely)
                if found is not None and not (one_to_one and found in taken):
                    codes[code] = found
                    taken.add(found)
    return np.array(codes, np.uint32)


def _share_ids(own: Catalogue, other: Catalogue) -> bool:
    """Whether an id means one product in both. A shop renames a few, but two shops may both number theirs from 1."""
    if not other.has_ids:
        return True
    n_shared = n_alike = 0
    for id_, name in zip(own.ids.to_list(), own.labels, strict=True):
        if (code := other.find(id_)) is not None:
            theirs = other.labels[code]
            n_shared += 1
            n_alike += name == theirs or tidy_key(str(name)) == tidy_key(str(theirs))
    return 2 * n_alike >= n_shared


def in_catalogue(baskets: BasketData, catalogue: Catalogue, *, are_carts: bool = False) -> Sets:
    """Baskets in the codes of another catalogue, without the items that it does not know.

    Carts are typed by people, so a warning names their unknown items. Other baskets get one only if no item is known.
    """
    own = baskets.catalogue
    if own is catalogue:
        return baskets.sets
    catalogue.check_bins(own)
    new_codes = codes_in(own, catalogue)
    unknown = np.flatnonzero((new_codes == NO_ITEM) & (baskets.item_counts > 0))
    names = listed(own.column(unknown).to_list(), _ITEMS_NAMED)
    if len(unknown) and (new_codes == NO_ITEM).all():
        example = f" (such as {listed(catalogue.labels[:1])})" if len(catalogue) else ""
        warn(f"None of these items ({names}) is among those that were mined{example}.")
    elif len(unknown) and are_carts:
        warn(f"Passed over {counted(len(unknown), 'unknown item')} in the carts: {names}.")
    return recoded_copy(baskets.sets, new_codes, len(catalogue))
