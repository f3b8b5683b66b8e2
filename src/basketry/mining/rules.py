"""Mining rules."""

import dataclasses
import itertools
import math
from typing import Any

import numpy as np

from basketry._util.progress import Progress
from basketry._util.resources import Resources
from basketry._util.validation import check_between, check_whole
from basketry.data.basket_data import BasketData
from basketry.data.catalogue import Catalogue
from basketry.engine.fpgrowth.workspace import NO_LIMIT
from basketry.errors import SettingError
from basketry.mining.joining import joined_rules
from basketry.mining.rule_request import USE_BASKETS, RuleRequest, from_low_count, lacking_subsets
from basketry.mining.thresholds import DEFAULT_TOP, Threshold, least_count
from basketry.mining.top import answer
from basketry.patterns import ordering, significance
from basketry.patterns.itemset_table import ItemsetTable
from basketry.patterns.metadata import Correction, MiningMetadata, SearchSettings
from basketry.patterns.rule_table import RuleTable
from basketry.patterns.table import with_settings
from basketry.reading import Needs, as_baskets
from basketry.results.base import table_of
from basketry.results.itemsets import Itemsets
from basketry.results.rules import Rules

#: The default `min_confidence`, unless that would ask more than this lift of the rules for a target's rarest value.
_USUAL_CONFIDENCE, _RARE_LIFT = 0.2, 2
#: To find significant rules, the candidates of two items may take so much memory, and the longer ones so much. Few of
#: those are significant, and they take longer to test.
PAIR_BYTES, _LONGER_BYTES = 400e6, 50e6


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
    significant: bool = False,
    alpha: float = 0.05,
    correction: Correction = "familywise",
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
        significant: Keep only the rules that `Rules.significant` passes, most surprising first. With no threshold, the
            test chooses them: the search starts from a low count, there is no least confidence unless one is given,
            and `top` keeps so many of the most surprising.
        alpha: The level of that test.
        correction: "familywise" or "fdr", as for `Rules.significant`.
        max_memory: Bytes, or a size such as "2 GB". A larger result raises `TooManyResults`.
        n_jobs: Threads to use; by default, one for each core.
        progress: True for a bar on standard error, or a function of the share that is done.

    Returns:
        `Rules`, with the columns `antecedent`, `consequent`, `count`, `support`, `confidence`, `lift` and `leverage`.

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
    significance.check_test(alpha, correction)
    if not significant and (alpha, correction) != (0.05, "familywise"):
        raise SettingError("alpha= and correction= set the test of significant=True. Pass that too.")
    is_test_choosing = significant and not threshold.is_fixed
    if is_test_choosing:
        threshold, min_confidence = Threshold(), min_confidence or 0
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
    if threshold.is_fixed or threshold.top or not (outcomes or is_test_choosing):
        found = answer(RuleRequest.of(source, metadata, longest, resources), threshold)
    else:
        found = _in_parts(source, metadata, outcomes, longest, resources, is_test_choosing=is_test_choosing)
    if significant:
        found = significance.significant(found, alpha, correction)
    return Rules(ordering.top(found, top) if is_test_choosing and top else found)


def _in_parts(
    source: BasketData | ItemsetTable,
    metadata: MiningMetadata,
    outcomes: list[int],
    longest: int,
    resources: Resources,
    *,
    is_test_choosing: bool,
) -> RuleTable:
    """Rules with a count of their own for each value of a target, and for two items and for more.

    Under one count, combinations of common items would crowd out a rare one, however strong its tie is.
    """
    shortest = metadata.settings.min_len
    lengths = [(2, 2), (3, longest)] if shortest == 2 < longest else [(shortest, longest)]
    consequents: list[Any] = [[value] for value in outcomes] or [metadata.settings.consequent]
    parts = []
    for consequent, (fewest, most) in itertools.product(consequents, lengths):
        request = RuleRequest.of(source, metadata.with_settings(consequent=consequent, min_len=fewest), most, resources)
        if is_test_choosing:
            n_bytes = min(PAIR_BYTES if most == 2 else _LONGER_BYTES, resources.max_bytes / len(lengths))
            parts.append(from_low_count(request, least_count(metadata.n_baskets), n_bytes / len(consequents)))
        else:
            parts.append(answer(request, Threshold(), math.ceil(DEFAULT_TOP / len(outcomes))))
    joined = joined_rules(parts, metadata)
    return joined if is_test_choosing else with_settings(joined, top=DEFAULT_TOP)


def needs_of_rules(target: str | None, across: str | None) -> Needs:
    """The columns of the data that rules with these settings use."""
    if target is not None:
        return "table"
    return "customers" if across is None else "all"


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
        raise lacking_subsets()
    if not threshold.is_fixed:
        floor = max(itemsets.metadata.min_count, RuleRequest.default_floor if threshold.top else 1)
        return Threshold(min_count=floor, top=threshold.top)
    if threshold.count(itemsets.metadata.n_baskets) < itemsets.metadata.min_count:
        raise SettingError(
            f"These itemsets were mined at min_count={itemsets.metadata.min_count}, so they lack the rarer rules. "
            f"{USE_BASKETS}"
        )
    return threshold


def _length_within(itemsets: ItemsetTable, max_len: int | None) -> int | None:
    own = itemsets.metadata.settings.max_len
    if own is not None and own < (max_len or 2):
        raise SettingError(
            f"These itemsets were mined with max_len={own}, so they lack the longer rules. {USE_BASKETS}"
        )
    return max_len or own
