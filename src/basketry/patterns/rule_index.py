"""Matching carts against rules that were mined from other baskets."""

import numpy as np
import polars as pl

from basketry._util.sorting import order_by
from basketry._util.validation import check_whole
from basketry.data.basket_data import BasketData
from basketry.data.catalogue import Catalogue
from basketry.data.matching import in_catalogue
from basketry.engine.arrays.sets import Array, Sets, stable_order
from basketry.engine.match.matcher import Matcher
from basketry.engine.match.ranking import Offers, best_offers
from basketry.engine.runtime.threads import in_threads, spans
from basketry.patterns.rule_table import RuleTable

_CARTS_PER_CALL = 1 << 10


class RuleIndex:
    """Rules indexed by antecedent, to rank the items that they suggest for a cart.

    Args:
        sides: Sets, of which `antecedents` names one for each rule.
        consequents: Each rule's consequent.
    """

    def __init__(
        self,
        catalogue: Catalogue,
        sides: Sets,
        antecedents: Array,
        consequents: Sets,
        scores: Array,
        n_threads: int,
    ) -> None:
        self._n_threads = n_threads
        is_used = np.bincount(antecedents, minlength=sides.size) > 0
        used, antecedents = np.flatnonzero(is_used), (np.cumsum(is_used) - 1)[antecedents]
        self.catalogue, self._reasons = catalogue, sides.take(used).widened()
        self._matcher = Matcher(self._reasons, len(catalogue))

        # Best first. Equal scores rank by label, and for one item the shorter reason comes first.
        rules = consequents.owners()
        items, reasons, scores = consequents.codes, antecedents[rules], scores[rules]
        order = order_by(-scores, items, self._reasons.lengths()[reasons])[: np.count_nonzero(~np.isnan(scores))]
        self._items, self._reason_of, self._scores = items[order].astype(np.uint32), reasons[order], scores[order]

        distinct = self._matcher.distinct_of[self._reason_of]
        kept = np.arange(len(distinct))
        if len(items) > consequents.size:
            kept = np.sort(np.unique(distinct << 32 | self._items, return_index=True)[1])
        grouped = kept[stable_order(distinct[kept])]
        by_antecedent = Sets.from_lengths(np.bincount(distinct[kept], minlength=self._matcher.n_distinct), grouped)
        self._n_offered = int(np.count_nonzero(np.bincount(self._items)))
        self._offers = Offers(by_antecedent, self._items)

    @classmethod
    def of(cls, rules: RuleTable) -> "RuleIndex":
        """The index of some rules, which rank by their `score`, or else by their confidence."""
        return cls(
            rules.metadata.catalogue,
            rules.sides.sets,
            rules.rows.antecedents,
            rules.sets_of("consequent"),
            rules.numbers("score" if "score" in rules.kept else "confidence"),
            rules.resources.n_threads,
        )

    def suggest(self, carts: BasketData, k: int) -> Sets:
        """The codes of up to `k` items for each cart, best first."""
        chosen = self._choose(in_catalogue(carts, self.catalogue), k)
        return Sets(chosen.offsets, self._items[chosen.codes])

    def recommend(self, carts: BasketData, k: int, *, ids: bool = False) -> pl.DataFrame:
        chosen = self._choose(in_catalogue(carts, self.catalogue, are_carts=True), k)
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

        return Sets.concat(in_threads(choose, spans(carts.size, _CARTS_PER_CALL), self._n_threads))
