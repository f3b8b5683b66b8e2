"""Matching carts against itemsets and rules that were mined from other baskets."""

import warnings

import numpy as np
import polars as pl

from basketry._util.display import counted, listed
from basketry._util.sorting import order_by
from basketry._util.validation import check_whole
from basketry.data.basket_data import BasketData
from basketry.data.catalogue import Catalogue
from basketry.engine.arrays.recoding import NO_ITEM, recode
from basketry.engine.arrays.sets import Array, Sets, stable_order
from basketry.engine.match.matcher import Matcher
from basketry.engine.match.ranking import Offers, best_offers
from basketry.engine.runtime.threads import available_cores, in_threads, spans

_CARTS_PER_CALL = 1 << 10
_ITEMS_NAMED = 10


def in_catalogue(baskets: BasketData, catalogue: Catalogue) -> Sets:
    """Baskets in the codes of another catalogue, without the items that it does not know."""
    return _recoded(baskets, catalogue, name_unknown=False)


def carts_in_catalogue(carts: BasketData, catalogue: Catalogue) -> Sets:
    """The same for carts, which people type: a warning names the unknown items."""
    return _recoded(carts, catalogue, name_unknown=True)


def _recoded(baskets: BasketData, catalogue: Catalogue, *, name_unknown: bool) -> Sets:
    own = baskets.catalogue
    if own is catalogue:
        return baskets.sets
    catalogue.check_bins(own)
    new_codes = codes_in(own, catalogue)
    unknown = np.flatnonzero((new_codes == NO_ITEM) & (baskets.item_counts > 0))
    if len(unknown) and (name_unknown or (new_codes == NO_ITEM).all()):
        names = listed(own.column(unknown).to_list(), _ITEMS_NAMED)
        if (new_codes == NO_ITEM).all():
            example = f" (such as {listed(catalogue.labels[:1])})" if len(catalogue) else ""
            message = f"None of these items ({names}) is among those that were mined{example}."
        else:
            message = f"Passed over {counted(len(unknown), 'unknown item')} in the carts: {names}."
        warnings.warn(message, stacklevel=5)
    return recode(Sets(baskets.sets.offsets.copy(), baskets.sets.codes.copy()), new_codes, len(catalogue))[0]


def codes_in(own: Catalogue, catalogue: Catalogue) -> Array:
    """For each item of one catalogue, its code in another, or NO_ITEM. Names serve where that has no ids."""
    codes = [catalogue.find(label) for label in own.ids.to_list()]
    if own.names is not own.ids and catalogue.names is catalogue.ids and codes.count(None) == len(codes):
        codes = [catalogue.find(label) for label in own.labels]
    return np.array([NO_ITEM if code is None else code for code in codes], np.uint32)


class RuleIndex:
    """Rules indexed by antecedent, to rank the items that they suggest for a cart.

    Args:
        sides: Sets, of which `antecedents` names one for each rule.
        consequents: Each rule's consequent.
        fill: Codes, best first, for the places that no rule fills. They have a score of 0.
    """

    def __init__(
        self,
        catalogue: Catalogue,
        sides: Sets,
        antecedents: Array,
        consequents: Sets,
        scores: Array,
        fill: Array | None,
    ) -> None:
        is_used = np.bincount(antecedents, minlength=sides.size) > 0
        used, antecedents = np.flatnonzero(is_used), (np.cumsum(is_used) - 1)[antecedents]
        nothing = Sets(np.zeros(2, np.int64), np.empty(0, np.uint32))
        self.catalogue, self._reasons = catalogue, Sets.concat([sides.take(used), nothing])
        self._matcher = Matcher(self._reasons, len(catalogue))

        # Best first. Equal scores rank by label, and for one item the shorter reason comes first.
        rules = consequents.owners()
        items, reasons, scores = consequents.codes, antecedents[rules], scores[rules]
        order = order_by(-scores, items, self._reasons.lengths()[reasons])[: np.count_nonzero(~np.isnan(scores))]
        fill = np.empty(0, np.uint32) if fill is None else fill
        self._items = np.concatenate([items[order], fill]).astype(np.uint32)
        self._reason_of = np.concatenate([reasons[order], np.full(len(fill), len(used))])
        self._scores = np.concatenate([scores[order], np.zeros(len(fill))])

        distinct = self._matcher.distinct_of[self._reason_of]
        kept = np.arange(len(distinct))
        if len(items) > consequents.size:
            kept = np.sort(np.unique(distinct << 32 | self._items, return_index=True)[1])
        grouped = kept[stable_order(distinct[kept])]
        by_antecedent = Sets.from_lengths(np.bincount(distinct[kept], minlength=self._matcher.n_distinct), grouped)
        self._n_offered = int(np.count_nonzero(np.bincount(self._items)))
        self._offers = Offers(by_antecedent, self._items)

    def suggest(self, carts: BasketData, k: int) -> Sets:
        """The codes of up to `k` items for each cart, best first."""
        chosen = self._choose(in_catalogue(carts, self.catalogue), k)
        return Sets(chosen.offsets, self._items[chosen.codes])

    def recommend(self, carts: BasketData, k: int, *, ids: bool = False) -> pl.DataFrame:
        chosen = self._choose(carts_in_catalogue(carts, self.catalogue), k)
        offers, cart = chosen.codes, chosen.owners().astype(np.int64)
        return pl.DataFrame(
            {
                "cart": cart,
                "rank": np.arange(1, len(offers) + 1) - chosen.offsets[cart],
                "item": self.catalogue.column(self._items[offers], ids=ids),
                "score": self._scores[offers],
                "because": self.catalogue.list_column(self._reasons.take(self._reason_of[offers]), ids=ids),
            }
        )

    def _choose(self, carts: Sets, k: int) -> Sets:
        check_whole("k", k, required=True)
        k = min(int(k), self._n_offered)

        def choose(span: tuple[int, int]) -> Sets:
            some = carts.slice(*span)
            return best_offers(self._offers, some, self._matcher.matches(some, 1), k, len(self.catalogue))

        return Sets.concat(in_threads(choose, spans(carts.size, _CARTS_PER_CALL), available_cores()))
