"""The search for rules at one threshold, and at the lowest that fits."""

import contextlib
import dataclasses

import numpy as np

from basketry._util.resources import OverBudget, Resources
from basketry.data.basket_data import BasketData
from basketry.engine.arrays.lattice import MISSING, Lattice, link_subsets
from basketry.engine.fpgrowth.expansion import CountedSets
from basketry.engine.fpgrowth.workspace import NO_LIMIT
from basketry.engine.rules.generate import RuleGoal, find_rules
from basketry.errors import SettingError
from basketry.mining.lattices import LatticeSearch, possible_consequents, rules_bytes
from basketry.mining.request import MiningRequest
from basketry.mining.thresholds import Threshold
from basketry.mining.top import answer
from basketry.patterns.baseline import Baseline
from basketry.patterns.itemset_table import ItemsetTable
from basketry.patterns.metadata import MiningMetadata, SearchSettings, allowed_items
from basketry.patterns.rule_table import RuleTable

USE_BASKETS = "Pass the baskets to mine_rules instead."
#: Where the rules at a low count would pass their memory, one of the commonest is kept for every so many bytes of it.
_BYTES_PER_CANDIDATE = 400


def lacking_subsets() -> SettingError:
    return SettingError(
        "Rules need the count of every subset, and these itemsets lack some: they are closed, maximal or "
        f"generators, or were cut by min_len, containing, top() or filter(). {USE_BASKETS}"
    )


@dataclasses.dataclass(frozen=True, kw_only=True)
class RuleRequest(MiningRequest[RuleTable]):
    """A call to `mine_rules`, apart from its threshold."""

    noun = "rules"
    needing = ", with the itemsets behind them,"
    default_floor = 5

    source: BasketData | ItemsetTable
    metadata: MiningMetadata
    goal: RuleGoal

    @classmethod
    def of(
        cls, source: BasketData | ItemsetTable, metadata: MiningMetadata, max_len: int, resources: Resources
    ) -> "RuleRequest":
        settings, catalogue = metadata.settings, metadata.catalogue
        goal = RuleGoal(
            settings.min_confidence,
            settings.min_lift,
            settings.max_consequent_len,
            allowed_items(settings.antecedent, len(catalogue)),
            allowed_items(settings.consequent, len(catalogue)),
            np.empty(0, np.uint32) if settings.across is None else catalogue.category_codes(settings.across, "across"),
            settings.min_len,
        )
        return cls(
            source=source,
            metadata=metadata,
            goal=goal,
            n_baskets=metadata.n_baskets,
            n_items=len(catalogue),
            item_counts=metadata.item_counts[possible_consequents(metadata.item_counts, metadata.n_baskets, goal)],
            min_len=settings.min_len,
            max_len=max_len,
            resources=resources,
        )

    @classmethod
    def for_analysis(cls, baskets: BasketData, settings: SearchSettings, resources: Resources) -> "RuleRequest":
        """The request of an analysis, whose settings need no checks."""
        return cls.of(baskets, MiningMetadata.of(baskets, 0, settings), settings.max_len or NO_LIMIT, resources)

    def find(self, min_count: int, limits: Resources) -> RuleTable:
        if isinstance(self.source, ItemsetTable):
            lattice, baseline = self._link(self.source, min_count), self.source.baseline
        else:
            lattice = LatticeSearch(self.source, min_count, self.max_len, self.goal, limits).find()
            baseline = Baseline.of(self.source)
        max_rules = limits.max_bytes / rules_bytes(1, len(lattice.sets.codes) / lattice.sets.size)
        rows = find_rules(lattice, self.goal, int(min(max_rules, 2**32 - 1)), self.resources.n_threads)
        if rows is None:
            raise OverBudget
        metadata = self.metadata.with_settings(max_len=None if self.max_len == NO_LIMIT else self.max_len)
        return RuleTable.in_lattice(
            lattice, rows, dataclasses.replace(metadata, min_count=min_count), baseline, self.resources
        )

    def _link(self, itemsets: ItemsetTable, min_count: int) -> Lattice:
        wanted = (itemsets.counts >= min_count) & (itemsets.sets.lengths() <= self.max_len)
        sets, counts = CountedSets(itemsets.sets.widened(), itemsets.counts).where(wanted)
        links = link_subsets(sets, self.resources.n_threads)
        if (links == MISSING).any():
            raise lacking_subsets()
        return Lattice.of(sets, counts, links, self.n_baskets)


def from_low_count(request: RuleRequest, floor: int, n_bytes: float) -> RuleTable:
    """The rules from a low count if they fit in so much memory, and else as many of the commonest as suit it."""
    limits = request.resources.within(n_bytes)
    with contextlib.suppress(OverBudget):
        return request.find(floor, limits)
    return answer(request, Threshold(min_count=floor, top=max(1, round(limits.max_bytes / _BYTES_PER_CANDIDATE))))
