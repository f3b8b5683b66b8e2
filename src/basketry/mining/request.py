"""A call to mine, apart from its threshold, so that it can be tried at several."""

import dataclasses
from typing import ClassVar, Generic, Self, TypeVar

import numpy as np

from basketry._util.resources import Resources
from basketry.engine.arrays.sets import Array
from basketry.engine.fpgrowth.workspace import NO_LIMIT
from basketry.patterns.table import PatternTable, at_threshold

Found = TypeVar("Found", bound=PatternTable)

#: The length limits that are tried where no count will do, longest first.
_SHORT_LENGTHS = (3, 2)


@dataclasses.dataclass(frozen=True, kw_only=True)
class MiningRequest(Generic[Found]):
    """All of a call's settings but its threshold."""

    noun: ClassVar[str]
    needing: ClassVar[str] = ""  # for a refusal: what else must fit beside the results
    default_floor: ClassVar[int]  # the lowest count that is chosen for a caller who gave none
    advice_bytes: ClassVar[float] = 64e6  # a refusal tries its advice under this budget, to take a second or two

    n_baskets: int
    n_items: int
    item_counts: Array  # for each item that a result can be about, a count that no such result passes
    min_len: int
    max_len: int = NO_LIMIT
    resources: Resources  # the caller's, which the result keeps. An attempt may get only a part of them.

    def find(self, min_count: int, limits: Resources) -> Found:
        """The result at one threshold. Raises `OverBudget` past the limits."""
        raise NotImplementedError

    def find_top(self, wanted: int, min_count: int, limits: Resources, *, or_fewer: bool) -> Found | None:
        """The result at the highest count, from `min_count` up, that gives `wanted` results.

        If even `min_count` gives fewer, it is the result there with `or_fewer`, and else None.
        """
        found = self.find(min_count, limits)
        counts = self.counts_towards_top(found)
        if len(counts) < wanted:
            return found if or_fewer else None
        return at_threshold(found, int(np.partition(counts, -wanted)[-wanted]))

    def counts_towards_top(self, found: Found) -> Array:
        """The counts of the results that `top` is a number of."""
        return found.counts

    def shortened(self) -> list[Self]:
        """The same request under a few lower length limits, longest first."""
        lengths = sorted({max(length, self.min_len) for length in _SHORT_LENGTHS} | {self.min_len}, reverse=True)
        return [dataclasses.replace(self, max_len=length) for length in lengths if length < self.max_len]

    def compact_forms(self) -> dict[str, Self]:
        """Requests that say the same in fewer rows, each by the setting that asks for it."""
        return {}

    @property
    def highest_count(self) -> int:
        """No result has a count above this."""
        return int(self.item_counts.max(initial=0))
