"""A fitted recommender, without scikit-learn, whose import would double the time of a command."""

import dataclasses
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa

from basketry._util.arrow import arrow_lists, arrow_view
from basketry._util.display import counted
from basketry._util.resources import Resources
from basketry._util.validation import check_whole
from basketry._util.warning import warn
from basketry.data.catalogue import Catalogue, one_or_many
from basketry.data.customer_keys import customer_key
from basketry.data.matching import in_catalogue
from basketry.engine.arrays.lattice import Lattice, with_subsets
from basketry.engine.arrays.sets import Array, Sets, pair_keys
from basketry.engine.match.neighbours import Links
from basketry.engine.match.scoring import ANONYMOUS, Request, Scoring, Suggestions, Workspace, suggest
from basketry.engine.rules.generate import RuleRows
from basketry.engine.runtime.threads import in_threads, spans
from basketry.errors import SettingError
from basketry.patterns.metadata import MiningMetadata, SearchSettings
from basketry.patterns.rule_table import RuleTable, with_score
from basketry.reading import as_baskets
from basketry.recommend.histories import Histories
from basketry.results.rules import Rules

BOUGHT_BEFORE = "bought before"

# How a customer's history enters a score, as `Scoring` has it. They were chosen on validation carts.
_BOOST, _HABIT = 5.0, 1.2
_CARTS_PER_CALL = 1 << 9
#: Up to so many carts, looking up each label is quicker than the reader, which takes a tenth of a millisecond to start.
_FEW_CARTS = 32
_NO_CATEGORIES = np.empty(0, np.uint32)


class Settings(NamedTuple):
    """The settings of `Recommender` that shape what it learns."""

    min_count: int = 3
    smoothing: float = 0.3
    keep_fees: bool = False


class Ranker:
    """Ranks items for carts of codes. Any number of threads may use it at once."""

    def __init__(self, links: Links, bases: Array, histories: Histories, n_threads: int, *, adds: bool = True) -> None:
        self._n_threads = n_threads
        by_base = np.argsort(-bases, kind="stable").astype(np.uint32)
        self._scoring = Scoring(
            links, histories.purchases, bases, by_base, histories.repeat_share, _BOOST, _HABIT, adds
        )
        self._idle: list[Workspace] = []
        self.on_offer = bases[0] > 0

    def rank(
        self,
        carts: Sets,
        k: int,
        customers: Array,
        allowed: Array,
        categories: Array = _NO_CATEGORIES,
        *,
        new_only: bool = False,
    ) -> Suggestions:
        k = min(int(k), int(np.count_nonzero(allowed)))
        if carts.size <= _CARTS_PER_CALL:
            return self._rank_some(Request(carts, customers, allowed, categories, new_only), k, 0)

        def rank_span(span: tuple[int, int]) -> Suggestions:
            return self._rank_some(
                Request(carts.slice(*span), customers[slice(*span)], allowed, categories, new_only), k, span[0]
            )

        *columns, reasons = zip(
            *in_threads(rank_span, spans(carts.size, _CARTS_PER_CALL), self._n_threads), strict=True
        )
        return Suggestions._make([*map(np.concatenate, columns), Sets.concat(reasons)])

    def _rank_some(self, request: Request, k: int, first_cart: int) -> Suggestions:
        try:
            workspace = self._idle.pop()
        except IndexError:
            workspace = Workspace.of(len(self.on_offer))
        found = suggest(self._scoring, request, k, workspace, first_cart)
        self._idle.append(workspace)
        return found


@dataclasses.dataclass(eq=False)
class Scorer:
    """All that a recommender has learnt, and the way from users' carts to a table of suggestions."""

    settings: Settings
    catalogue: Catalogue
    item_counts: Array  # int64, by code
    n_baskets: int
    bases: Array  # float32, by code: the scores in an empty cart, and before links in any other; 0 if never offered
    links: Links
    together: Array  # for each link, the number of baskets that hold both items
    histories: Histories
    resources: Resources = dataclasses.field(default_factory=Resources.of)

    def __post_init__(self) -> None:
        self._labels: dict[tuple[bool, bool], pa.Array] = {}
        self._categories: dict[str, Array] = {}
        self._last_among: tuple[list[Any], Array] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle what was learnt, and nothing that has been worked out from it since."""
        return Scorer, tuple(getattr(self, field.name) for field in dataclasses.fields(self))

    def recommend(
        self,
        carts: Any,
        k: int,
        *,
        customers: Any = None,
        among: Any = None,
        across: Any = None,
        new_only: bool = False,
        ids: bool = False,
    ) -> pl.DataFrame:
        check_whole("k", k, required=True)
        if new_only and customers is None:
            raise SettingError("new_only=True leaves out what each cart's customer has bought, so it needs customers=.")
        sets = self._known_carts(carts) or in_catalogue(as_baskets(carts), self.catalogue, are_carts=True)
        found = self.suggest(sets, k, customers, among, across, new_only=bool(new_only))
        reasons = self._label_array(ids, customers is not None).take(arrow_view(found.reasons.codes))
        return pl.DataFrame(
            [
                pl.Series("cart", found.carts),
                pl.Series("rank", found.ranks),
                pl.Series("item", self._label_array(ids, False).take(arrow_view(found.items))),
                pl.Series("score", found.scores),
                pl.Series("because", arrow_lists(found.reasons.offsets, reasons)),
            ]
        )

    def suggest(
        self,
        carts: Sets,
        k: int,
        customers: Any = None,
        among: Any = None,
        across: Any = None,
        *,
        new_only: bool = False,
    ) -> Suggestions:
        """Suggestions for carts of this catalogue's codes."""
        allowed = self._ranker.on_offer if among is None else self._allowed(one_or_many(among))
        categories = _NO_CATEGORIES if across is None else self._category_codes(across)
        return self._ranker.rank(
            carts, k, self._history_rows(customers, carts.size), allowed, categories, new_only=new_only
        )

    @property
    def fees(self) -> Array:
        """The codes of the charges that were left out."""
        return np.flatnonzero((self.item_counts > 0) & (self.bases[0] == 0))

    @cached_property
    def rules(self) -> Rules:
        """The links of the pairs that reach `min_count`, with their weights as scores."""
        kept = np.flatnonzero(self.together >= min(self.settings.min_count, self.n_baskets + 1))
        first, second = self.links.sets.owners()[kept].astype(np.int64), self.links.codes[kept].astype(np.int64)
        keys, places, itemsets = np.unique(pair_keys(first, second), return_index=True, return_inverse=True)
        n_codes = len(self.catalogue)
        sets = Sets.from_lengths(
            np.repeat([1, 2], [n_codes, len(keys)]),
            np.concatenate([np.arange(n_codes), np.column_stack([keys >> 32, keys & 2**32 - 1]).ravel()]),
        )
        counts = np.concatenate([self.item_counts, self.together[kept[places]].astype(np.int64)])
        lattice = Lattice.of(sets, counts, with_subsets(sets, self.resources.n_threads)[1], self.n_baskets)
        rows = RuleRows(*(column.astype(np.uint32) for column in (n_codes + itemsets, first, second)))
        metadata = MiningMetadata(
            self.catalogue, self.item_counts, self.n_baskets, self.settings.min_count, SearchSettings(max_len=2)
        )
        rules = RuleTable.in_lattice(lattice, rows, metadata, None, self.resources)
        return Rules(with_score(rules, self.links.values[kept].astype(float)))

    @cached_property
    def _ranker(self) -> Ranker:
        return Ranker(self.links, self.bases, self.histories, self.resources.n_threads)

    @cached_property
    def _customer_rows(self) -> dict[str, int]:
        return {key: row for row, key in enumerate(self.histories.ids.to_list())}

    def _known_carts(self, carts: Any) -> Sets | None:
        """A few lists of known labels as codes. None for anything else, which is the reader's to make sense of."""
        if type(carts) is not list or len(carts) > _FEW_CARTS:
            return None
        offsets, codes = [0], list[int | None]()
        for cart in carts:
            if type(cart) not in (list, tuple, set):
                return None
            codes += {self.catalogue.find(label) if type(label) in (str, int) else None for label in cart}
            offsets.append(len(codes))
        return None if None in codes else Sets(np.array(offsets, np.int64), np.array(codes, np.uint32))

    def _history_rows(self, customers: Any, n_carts: int) -> Array:
        if customers is None:
            return np.full(n_carts, ANONYMOUS, np.int64)
        customers = one_or_many(customers)
        if len(customers) != n_carts:
            raise SettingError(
                f"There must be one customer, or None, for each cart: got {counted(len(customers), 'customer')} "
                f"for {counted(n_carts, 'cart')}."
            )
        if not self._customer_rows and any(customer is not None for customer in customers):
            warn("This recommender holds no purchase histories, so every customer is anonymous.")
        keys = (None if customer is None else customer_key(customer) for customer in customers)
        return np.array([self._customer_rows.get(key, ANONYMOUS) for key in keys], np.int64)  # type: ignore[arg-type]

    def _allowed(self, among: list[Any]) -> Array:
        """Which items may be offered. A shop passes the same stock for cart after cart, so the last is remembered."""
        last = self._last_among
        if last is None or last[0] != among:
            last = self._last_among = among, self._ranker.on_offer & among_flags(among, self.catalogue)
        return last[1]

    def _category_codes(self, across: Any) -> Array:
        level = self.catalogue.level(across, "across")
        if level not in self._categories:
            self._categories[level] = self.catalogue.category_codes(level, "across")
        return self._categories[level]

    def _label_array(self, ids: bool, with_history: bool) -> pa.Array:
        """The labels by code. With the history as one more reason they are text, whatever they were."""
        if (ids, with_history) not in self._labels:
            labels = self.catalogue.ids if ids else self.catalogue.names
            labels = pl.concat([labels.cast(pl.String), pl.Series([BOUGHT_BEFORE])]) if with_history else labels
            self._labels[ids, with_history] = labels.rechunk().to_arrow()
        return self._labels[ids, with_history]


def among_flags(among: list[Any], catalogue: Catalogue) -> Array:
    """For each code, whether `among` names it. A stock list may well name items that have never been sold."""
    codes = [code for code in map(catalogue.find, among) if code is not None]
    if among and not codes:
        message = f"None of the items given as among= (such as {among[0]!r:.80}) is in the data, so none is offered."
        warn(message)
    flags = np.zeros(len(catalogue), bool)
    flags[codes] = True
    return flags
