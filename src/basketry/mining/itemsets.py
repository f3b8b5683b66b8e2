"""Mining and counting itemsets."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from basketry._util.progress import Progress
from basketry._util.resources import Resources
from basketry._util.validation import check_whole
from basketry.data.basket_data import BasketData
from basketry.engine.arrays.sets import Array
from basketry.engine.fpgrowth.expansion import Selection
from basketry.engine.fpgrowth.workspace import NO_LIMIT
from basketry.errors import SettingError
from basketry.mining.kinds import KINDS, KindSearch
from basketry.mining.request import MiningRequest
from basketry.mining.search import ItemConstraints, count_frequent
from basketry.mining.thresholds import Threshold
from basketry.mining.top import answer
from basketry.patterns.baseline import Baseline
from basketry.patterns.itemset_table import ItemsetTable
from basketry.patterns.metadata import Kind, MiningMetadata, SearchSettings
from basketry.reading import as_baskets
from basketry.results.itemsets import Itemsets


def mine_itemsets(
    data: Any,
    min_support: float | None = None,
    *,
    min_count: int | None = None,
    top: int | None = None,
    kind: Kind = "all",
    min_len: int = 1,
    max_len: int | None = None,
    containing: Any = None,
    max_memory: int | str | None = None,
    n_jobs: int | None = None,
    progress: Progress = False,
) -> Itemsets:
    """Find the sets of items that are often in one basket.

    Args:
        data: Baskets, or anything that `read` takes.
        min_support: The least share of the baskets that must hold an itemset, in (0, 1].
        min_count: The same, as a number of baskets.
        top: Choose the highest count that gives this many itemsets of two or more items. A threshold
            beside it is a floor. With no threshold at all, a count is chosen that gives about 1000, with a length
            limit if no count will do. The result's `summary()` shows both.
        kind: "all", "closed", "maximal" or "generators".
        min_len: The fewest items in an itemset.
        max_len: The most items in an itemset.
        containing: An item, or several, that every itemset must hold.
        max_memory: Bytes, or a size such as "2 GB". A larger result raises `TooManyResults`.
        n_jobs: Threads to use; by default, one for each core.
        progress: True for a bar on standard error, or a function of the share that is done.

    Returns:
        `Itemsets`, with the columns `items`, `count` and `support`.

    Raises:
        InputError: The data cannot be read, or could be read in two ways.
        SettingError: A setting is out of range, or names an unknown item.
        TooManyResults: The result would pass `max_memory`. The message names a setting that fits.

    Example:
        >>> import basketry as bk
        >>> baskets = [["tea", "jam"], ["tea", "jam", "bread"], ["tea"]]
        >>> bk.mine_itemsets(baskets, min_count=2).top().to_polars()["items", "count"].rows()
        [(['tea'], 3), (['jam'], 2), (['jam', 'tea'], 2)]
    """
    threshold, resources = Threshold(min_support, min_count, top), Resources.of(max_memory, n_jobs, progress)
    if kind not in KINDS:
        raise SettingError(f"kind must be one of {', '.join(map(repr, KINDS))}, not {kind!r}.")
    check_whole("min_len", min_len)
    check_whole("max_len", max_len, lowest=min_len or 1)
    # Rules may be made from the itemsets, and tested.
    baskets = as_baskets(data, "customers", n_threads=resources.n_threads)
    given = baskets.catalogue.require([] if containing is None else containing, "containing")
    return Itemsets(answer(ItemsetRequest.of(baskets, resources, min_len, max_len, kind, given), threshold))


def count_itemsets(
    data: Any,
    min_support: float | None = None,
    *,
    min_count: int | None = None,
    n_jobs: int | None = None,
    progress: Progress = False,
) -> int:
    """Count the frequent itemsets exactly, storing none.

    Args:
        data: Baskets, or anything that `read` takes.
        min_support: The least share of the baskets that must hold an itemset, in (0, 1].
        min_count: The same, as a number of baskets.
        n_jobs: Threads to use; by default, one for each core.
        progress: True for a bar on standard error, or a function of the share that is done.

    Raises:
        InputError: The data cannot be read.
        SettingError: There is no threshold, or a setting is out of range.

    Example:
        >>> import basketry as bk
        >>> bk.count_itemsets([range(40), range(40)], min_count=2)
        1099511627775
    """
    threshold, resources = Threshold(min_support, min_count), Resources.of(None, n_jobs, progress)
    if not threshold.is_fixed:
        raise SettingError("count_itemsets needs a threshold: give min_support or min_count.")
    baskets = as_baskets(data, n_threads=resources.n_threads)
    return count_frequent(baskets, threshold.count(len(baskets)), resources)


@dataclass(frozen=True, kw_only=True)
class ItemsetRequest(MiningRequest[ItemsetTable]):
    """A call to `mine_itemsets`, apart from its threshold."""

    noun = "itemsets"
    default_floor = 2

    baskets: BasketData
    kind: Kind
    constraints: ItemConstraints

    @classmethod
    def of(
        cls,
        baskets: BasketData,
        resources: Resources,
        min_len: int | None,
        max_len: int | None,
        kind: Kind = "all",
        given: Array | None = None,
    ) -> Self:
        """`given` has the codes of the items that every itemset must hold."""
        constraints = ItemConstraints() if given is None else ItemConstraints(given)
        rarest_given = baskets.item_counts[constraints.given].min(initial=len(baskets))
        return cls(
            baskets=baskets,
            n_baskets=len(baskets),
            n_items=len(baskets.catalogue),
            item_counts=np.minimum(baskets.item_counts, rarest_given),
            kind=kind,
            constraints=constraints,
            min_len=int(min(min_len or 1, NO_LIMIT)),
            max_len=int(min(max_len or NO_LIMIT, NO_LIMIT)),
            resources=resources,
        )

    def find(self, min_count: int, limits: Resources) -> ItemsetTable:
        listing = self._search(min_count, limits).find(self.kind, Selection(self.min_len, self.max_len))
        settings = SearchSettings(
            kind=self.kind,
            min_len=self.min_len,
            max_len=None if self.max_len == NO_LIMIT else self.max_len,
            containing=self.constraints.given.tolist(),
        )
        return ItemsetTable(
            sets=listing.sets,
            counts=listing.counts,
            metadata=MiningMetadata.of(self.baskets, min_count, settings),
            baseline=Baseline.of(self.baskets),
            resources=self.resources,
        )

    def find_top(self, wanted: int, min_count: int, limits: Resources, *, or_fewer: bool) -> ItemsetTable | None:
        if self.kind != "maximal":
            return super().find_top(wanted, min_count, limits, or_fewer=or_fewer)
        counted = Selection(max(self.min_len, self._shortest_counted), self.max_len)
        chosen = self._search(min_count, limits).highest_count_with_maximal(wanted, counted)
        return self.find(chosen or min_count, limits) if chosen or or_fewer else None

    def counts_towards_top(self, found: ItemsetTable) -> Array:
        return found.counts[found.sets.lengths() >= self._shortest_counted]

    def compact_forms(self) -> dict[str, Self]:
        return {'kind="closed"': replace(self, kind="closed")} if self.kind == "all" else {}

    @property
    def _shortest_counted(self) -> int:
        """Single items do not count towards `top`, unless nothing longer is allowed."""
        return min(2, self.max_len)

    def _search(self, min_count: int, limits: Resources) -> KindSearch:
        return KindSearch(self.baskets, min_count, self.constraints, limits)
