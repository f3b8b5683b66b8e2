"""Mining and counting itemsets."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from basketry.baskets import Baskets
from basketry.engine.expansion import Selection
from basketry.engine.sets import Array
from basketry.engine.workspace import NO_LIMIT
from basketry.errors import SettingError
from basketry.itemsets import Itemsets
from basketry.mining.choosing import Request, answer
from basketry.mining.job import Effort, Scope, count_frequent
from basketry.mining.kinds import KINDS, Finder
from basketry.origin import Origin
from basketry.progress import Progress
from basketry.reading import read_items
from basketry.thresholds import Threshold, check_whole, memory_limit


def mine_itemsets(
    data: Any,
    min_support: float | None = None,
    *,
    min_count: int | None = None,
    top: int | None = None,
    kind: str = "all",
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
            beside it is a floor. With no threshold at all, `top` is 1000.
        kind: "all", "closed", "maximal" or "generators".
        min_len: The fewest items in an itemset.
        max_len: The most items in an itemset.
        containing: An item, or several, that every itemset must hold.
        max_memory: Bytes, or a size such as "2 GB". A larger result raises `TooManyResults`.
        n_jobs: Threads to use; by default, one for each core.
        progress: True for a bar on standard error, or a function of the share that is done.
    """
    threshold, max_bytes = Threshold(min_support, min_count, top), memory_limit(max_memory)
    effort = Effort.of(n_jobs, progress)
    if kind not in KINDS:
        raise SettingError(f"kind must be one of {', '.join(map(repr, KINDS))}, not {kind!r}.")
    check_whole("min_len", min_len)
    check_whole("max_len", max_len, lowest=min_len or 1)
    baskets = read_items(data)
    given = baskets.catalogue.require([] if containing is None else containing, "containing")
    request = ItemsetRequest(
        baskets=baskets,
        n_baskets=len(baskets),
        item_counts=np.minimum(baskets.item_counts, baskets.item_counts[given].min(initial=len(baskets))),
        kind=kind,
        scope=Scope(given),
        min_len=int(min(min_len or 1, NO_LIMIT)),
        max_len=int(min(max_len or NO_LIMIT, NO_LIMIT)),
        effort=effort,
    )
    return answer(request, threshold, max_bytes)


def count_itemsets(
    data: Any,
    min_support: float | None = None,
    *,
    min_count: int | None = None,
    n_jobs: int | None = None,
    progress: Progress = False,
) -> int:
    """Count the frequent itemsets exactly, storing none. The arguments are those of `mine_itemsets`."""
    threshold, effort = Threshold(min_support, min_count), Effort.of(n_jobs, progress)
    if not threshold.is_fixed:
        raise SettingError("count_itemsets needs a threshold: give min_support or min_count.")
    baskets = read_items(data)
    return count_frequent(baskets, threshold.count(len(baskets)), effort)


@dataclass(frozen=True, kw_only=True)
class ItemsetRequest(Request[Itemsets]):
    noun = "itemsets"
    default_floor = 2
    shortest = 1

    baskets: Baskets
    kind: str = "all"
    scope: Scope = field(default_factory=Scope)
    min_len: int = 1

    def find(self, min_count: int, budget: float) -> Itemsets:
        listing = self._finder(min_count, budget).find(self.kind, Selection(self.min_len, self.max_len))
        settings = {
            "kind": self.kind,
            "min_len": self.min_len,
            "max_len": None if self.max_len == NO_LIMIT else self.max_len,
            "containing": self.scope.given.tolist(),
        }
        return Itemsets(listing, Origin.of(self.baskets, min_count, settings))

    def find_top(self, wanted: int, min_count: int, budget: float, *, or_fewer: bool) -> Itemsets | None:
        if self.kind != "maximal":
            return super().find_top(wanted, min_count, budget, or_fewer=or_fewer)
        counted = Selection(max(self.min_len, self._shortest_counted), self.max_len)
        chosen = self._finder(min_count, budget).highest_count_with_maximal(wanted, counted)
        return self.find(chosen or min_count, budget) if chosen or or_fewer else None

    def counts_towards_top(self, found: Itemsets) -> Array:
        return found.counts[found.sets.lengths() >= self._shortest_counted]

    def other_advice(self) -> str:
        if self.kind == "all":
            return ' kind="closed" or "maximal" gives far fewer, and count_itemsets only counts them.'
        return ""

    @property
    def _shortest_counted(self) -> int:
        return min(2, self.max_len)

    def _finder(self, min_count: int, budget: float) -> Finder:
        return Finder(self.baskets, min_count, self.scope, self.effort, budget)
