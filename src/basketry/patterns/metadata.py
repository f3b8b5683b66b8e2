"""What a result remembers of the baskets and the search that it came from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from basketry.data.basket_data import BasketData
from basketry.data.catalogue import Catalogue
from basketry.data.values import ValueKind
from basketry.engine.arrays.sets import Array

Kind = Literal["all", "closed", "maximal", "generators"]
Correction = Literal["familywise", "fdr"]


@dataclass(frozen=True, kw_only=True)
class SearchSettings:
    """The settings of a search, other than its threshold. They are saved as JSON, and items are codes."""

    min_len: int = 1
    max_len: int | None = None
    top: int | None = None  # the number of results that chose the threshold
    selected: bool = False  # whether `top` or `filter` dropped some of the itemsets
    united: bool = False  # whether `|` joined two searches, which these settings are then wide enough to cover

    # Of itemsets
    kind: Kind = "all"
    containing: Sequence[int] = ()
    value: ValueKind | None = None  # what the column `value` adds up, if they were chosen by that
    min_value: float | None = None

    # Of rules
    min_confidence: float = 0
    min_lift: float = 0
    max_consequent_len: int = 1
    antecedent: Sequence[int] | None = None  # the items allowed on that side; None for all
    consequent: Sequence[int] | None = None
    across: str | None = None  # the level of categories that the two sides may not share
    target: str | None = None  # the column of a table whose values are the consequents
    per_value: bool = False  # whether longer rules, or each value of a target, had counts of their own
    significant: bool = False  # whether `significant` chose the rules, allowing for basket size
    fdr: float | None = None  # the false discovery rate that it chose them at, if it went by that
    dated: bool | None = None  # whether the tests allow for the calendar, once that is known
    n_tested: int | None = None  # the number of rules to correct for, where the search does not say, as after `rescore`


@dataclass(frozen=True)
class MiningMetadata:
    """The items and totals of the baskets that were mined, and the search. It holds no basket and no customer."""

    catalogue: Catalogue
    item_counts: Array  # int64, by code
    n_baskets: int
    min_count: int  # 0 after `rescore` or a union across data sets, which have no threshold
    settings: SearchSettings
    notes: Sequence[str] = ()  # how the data was read, once the baskets that would say so have been let go

    @classmethod
    def of(cls, baskets: BasketData, min_count: int, settings: SearchSettings) -> "MiningMetadata":
        return cls(baskets.catalogue, baskets.item_counts, len(baskets), min_count, settings)

    def with_settings(self, **changes: Any) -> "MiningMetadata":
        return replace(self, settings=replace(self.settings, **changes))


def allowed_items(codes: Sequence[int] | None, n_codes: int) -> Array:
    """For each code, whether it is among `codes`. None allows all."""
    return np.ones(n_codes, bool) if codes is None else np.isin(np.arange(n_codes), codes)
