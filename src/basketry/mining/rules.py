"""Mining rules."""

import dataclasses
import math
from typing import Any

import numpy as np

from basketry._util.progress import Progress
from basketry._util.resources import OverBudget, Resources
from basketry._util.validation import check_between, check_whole
from basketry.data.basket_data import BasketData
from basketry.data.catalogue import Catalogue
from basketry.engine.arrays.lattice import MISSING, Lattice, link_subsets
from basketry.engine.fpgrowth.expansion import CountedSets
from basketry.engine.fpgrowth.workspace import NO_LIMIT
from basketry.engine.rules.generate import RuleGoal, find_rules
from basketry.errors import SettingError
from basketry.mining.lattices import LatticeSearch, possible_consequents, rules_bytes
from basketry.mining.request import MiningRequest
from basketry.mining.targets import joined_rules
from basketry.mining.thresholds import DEFAULT_TOP, Threshold
from basketry.mining.top import answer
from basketry.patterns.baseline import Baseline
from basketry.patterns.itemset_table import ItemsetTable
from basketry.patterns.metadata import MiningMetadata, SearchSettings, allowed_items
from basketry.patterns.rule_table import RuleTable
from basketry.patterns.table import with_settings
from basketry.reading import Needs, as_baskets
from basketry.results.base import table_of
from basketry.results.itemsets import Itemsets
from basketry.results.rules import Rules

#: The default `min_confidence`, unless that would ask more than this lift of the rules for a target's rarest value.
_USUAL_CONFIDENCE, _RARE_LIFT = 0.2, 2
_USE_BASKETS = "Pass the baskets to mine_rules instead."


def mine_rules(
    data: Any,
    min_support: float | None = None,
    *,
    min_count: int | None = None,
    top: int | None = None,
    min_confidence: float | None = None,
    min_lift: float | None = None,
    min_len: int = 2,
    max_len: int | None = None,
    max_consequent_len: int | None = 1,
    antecedent: Any = None,
    consequent: Any = None,
    target: str | None = None,
    across: str | None = None,
    max_memory: int | str | None = None,
    n_jobs: int | None = None,
    progress: Progress = False,
) -> Rules:
    """Find rules of the form "baskets with these items also hold those".

    Args:
        data: Baskets, anything that `read` takes, or `Itemsets` that hold every subset.
        min_support: The least share of the baskets that must hold both sides, in (0, 1].
        min_count: The same, as a number of baskets.
        top: Choose the highest count that gives this many rules. A threshold beside it is a floor. With no
            threshold at all, itemsets keep their own. For baskets a count is chosen that gives about 1000, with a
            length limit if no count will do. The result's `summary()` shows both.
        min_confidence: The least share of the antecedent's baskets that must hold the consequent. By default it is
            0.2, or with a `target` twice the share of its rarest value if that is less.
        min_lift: The least ratio of the confidence to the consequent's support.
        min_len: The fewest items on both sides together.
        max_len: The most items on both sides together.
        max_consequent_len: The most items in a consequent; None for any number.
        antecedent: The item or items allowed in an antecedent.
        consequent: The item or items allowed in a consequent. In a table, a column's name stands for all its values,
            here and in `antecedent`.
        target: A column of a table. Its values are the only consequents, and are in no antecedent. With no
            threshold, each value gets counts of its own, so that a rare one has its share of the rules, and so do
            the rules with one condition.
        across: A level of categories. No item of the consequent may share its category with one of the antecedent.
        max_memory: Bytes, or a size such as "2 GB". A larger result raises `TooManyResults`.
        n_jobs: Threads to use; by default, one for each core.
        progress: True for a bar on standard error, or a function of the share that is done.

    Returns:
        `Rules`, with the columns `antecedent`, `consequent`, `count`, `support`, `confidence`, `lift` and `leverage`.
        Call `significant()` on them to keep those that chance and basket size cannot explain.

    Raises:
        InputError: The data cannot be read, or could be read in two ways.
        SettingError: A setting is out of range, or names an unknown item.
        TooManyResults: The result would pass `max_memory`. The message names a setting that fits.

    Example:
        >>> import basketry as bk
        >>> baskets = [["tea", "jam"], ["tea", "jam", "bread"], ["tea"]]
        >>> rules = bk.mine_rules(baskets, min_count=2, min_confidence=0.9)
        >>> rules.to_polars()["antecedent", "consequent", "confidence"].rows()
        [(['jam'], ['tea'], 1.0)]
    """
    threshold, resources = Threshold(min_support, min_count, top), Resources.of(max_memory, n_jobs, progress)
    check_rule_settings(min_confidence or 0, min_lift, max_consequent_len)
    check_whole("min_len", min_len, required=True)
    check_whole("max_len", max_len, lowest=max(2, min_len))
    source: BasketData | ItemsetTable
    if isinstance(data, Itemsets):
        source = table_of(data)
        metadata, threshold, max_len = (
            source.metadata,
            _threshold_within(source, threshold),
            _length_within(source, max_len),
        )
    else:
        source = as_baskets(data, needs_of_rules(target, across), n_threads=resources.n_threads)
        metadata = MiningMetadata.of(source, 0, SearchSettings())
    sides = _allowed_sides(metadata.catalogue, antecedent, consequent, target)
    outcomes = [] if target is None else _frequent_outcomes(metadata, target, sides)
    settings = SearchSettings(
        min_confidence=float(_usual_confidence(metadata, outcomes) if min_confidence is None else min_confidence),
        min_lift=float(min_lift or 0),
        selected=metadata.settings.selected,
        max_consequent_len=int(min(max_consequent_len or NO_LIMIT, NO_LIMIT)),
        min_len=int(min(max(2, min_len), NO_LIMIT)),
        across=None if across is None else metadata.catalogue.level(across, "across"),
        target=target,
        **sides,
    )
    metadata = dataclasses.replace(metadata, settings=settings)
    longest = int(min(max_len or NO_LIMIT, NO_LIMIT))
    if outcomes and threshold.top is None and not threshold.is_fixed:
        # Combinations of common conditions would crowd out a rare condition, however strong it is.
        lengths = [(2, 2), (3, longest)] if settings.min_len == 2 < longest else [(settings.min_len, longest)]
        share = math.ceil(DEFAULT_TOP / len(outcomes))
        requests = (
            RuleRequest.of(source, metadata.with_settings(consequent=[value], min_len=fewest), most, resources)
            for value in outcomes
            for fewest, most in lengths
        )
        parts = [answer(request, threshold, share) for request in requests]
        return Rules(with_settings(joined_rules(parts, metadata), top=DEFAULT_TOP))
    return Rules(answer(RuleRequest.of(source, metadata, longest, resources), threshold))


def needs_of_rules(target: str | None, across: str | None) -> Needs:
    """The columns of the data that rules with these settings use."""
    if target is not None:
        return "table"
    return "customers" if across is None else "all"


def search_rules(
    baskets: BasketData, threshold: Threshold, settings: SearchSettings, resources: Resources
) -> RuleTable:
    """The rules that an analysis starts from. Its settings have been checked."""
    metadata = MiningMetadata.of(baskets, 0, settings)
    return answer(RuleRequest.of(baskets, metadata, settings.max_len or NO_LIMIT, resources), threshold)


def check_rule_settings(min_confidence: float, min_lift: float | None, max_consequent_len: int | None) -> None:
    check_between("min_confidence", min_confidence, 0, 1)
    check_between("min_lift", min_lift or 0, 0)
    check_whole("max_consequent_len", max_consequent_len)


def _allowed_sides(catalogue: Catalogue, antecedent: Any, consequent: Any, target: str | None) -> dict[str, Any]:
    """The codes allowed in an antecedent and in a consequent, or None for all."""
    left, right = (
        None if items is None else catalogue.require(items, side, or_columns=True)
        for side, items in [("antecedent", antecedent), ("consequent", consequent)]
    )
    if target is not None:
        values = catalogue.values_of(target, "target")
        if right is not None and not np.isin(right, values).all():
            raise SettingError(f'Beside a target, consequent may name only values of "{target}".')
        left = np.setdiff1d(np.arange(len(catalogue)) if left is None else left, values)
        right = values if right is None else right
    return {
        "antecedent": None if left is None else left.tolist(),
        "consequent": None if right is None else right.tolist(),
    }


def _frequent_outcomes(metadata: MiningMetadata, target: str, sides: dict[str, Any]) -> list[int]:
    """The codes of the target's values that are common enough to have rules."""
    if not sides["antecedent"]:
        raise SettingError(
            f'No item outside the target "{target}" is allowed in an antecedent, so nothing can explain it.'
        )
    counts = metadata.item_counts
    if counts[sides["consequent"]].max(initial=0) == metadata.n_baskets:
        raise SettingError(f'The target "{target}" has the same value in every row, so there is nothing to explain.')
    return [code for code in sides["consequent"] if counts[code] >= RuleRequest.default_floor]


def _usual_confidence(metadata: MiningMetadata, outcomes: list[int]) -> float:
    """No rule for an outcome of one row in a hundred may reach the usual confidence, even with a lift of ten."""
    shares = [float(f"{_RARE_LIFT * metadata.item_counts[code] / metadata.n_baskets:.2g}") for code in outcomes]
    return min([_USUAL_CONFIDENCE, *shares])


def _threshold_within(itemsets: ItemsetTable, threshold: Threshold) -> Threshold:
    """The threshold for rules from itemsets, which can be no lower than their own."""
    settings = itemsets.metadata.settings
    if settings.kind != "all" or settings.containing or settings.min_len > 1:
        raise _lacking_subsets()
    if not threshold.is_fixed:
        floor = max(itemsets.metadata.min_count, RuleRequest.default_floor if threshold.top else 1)
        return Threshold(min_count=floor, top=threshold.top)
    if threshold.count(itemsets.metadata.n_baskets) < itemsets.metadata.min_count:
        raise SettingError(
            f"These itemsets were mined at min_count={itemsets.metadata.min_count}, so they lack the rarer rules. "
            f"{_USE_BASKETS}"
        )
    return threshold


def _length_within(itemsets: ItemsetTable, max_len: int | None) -> int | None:
    own = itemsets.metadata.settings.max_len
    if own is not None and own < (max_len or 2):
        raise SettingError(
            f"These itemsets were mined with max_len={own}, so they lack the longer rules. {_USE_BASKETS}"
        )
    return max_len or own


def _lacking_subsets() -> SettingError:
    return SettingError(
        "Rules need the count of every subset, and these itemsets lack some: they are closed, maximal or "
        f"generators, or were cut by min_len, containing, top() or filter(). {_USE_BASKETS}"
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

    def find(self, min_count: int, limits: Resources) -> RuleTable:
        if isinstance(self.source, ItemsetTable):
            lattice, baseline = self._link(self.source, min_count), self.source.baseline
        else:
            lattice = LatticeSearch(self.source, min_count, self.max_len, self.goal, limits).find()
            baseline = Baseline(self.source)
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
            raise _lacking_subsets()
        return Lattice.of(sets, counts, links, self.n_baskets)
