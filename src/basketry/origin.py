"""What a result remembers of where it came from."""

from dataclasses import dataclass, replace
from typing import Any

from basketry.baskets import Baskets
from basketry.catalogue import Catalogue
from basketry.engine.sets import Array


@dataclass(frozen=True)
class Origin:
    """The baskets and the search that a result came from."""

    catalogue: Catalogue
    item_counts: Array
    n_baskets: int
    min_count: int
    settings: dict[str, Any]  # plain JSON; items are codes

    @classmethod
    def of(cls, baskets: Baskets, min_count: int, settings: dict[str, Any]) -> "Origin":
        return cls(baskets.catalogue, baskets.item_counts, len(baskets), min_count, settings)

    def with_settings(self, **changes: Any) -> "Origin":
        return replace(self, settings={**self.settings, **changes})
