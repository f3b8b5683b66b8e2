"""The sets of products that bring in the most: high-utility itemsets."""

import contextlib
import math
import typing
from dataclasses import replace
from typing import Any

import numpy as np

from basketry._util.progress import Progress
from basketry._util.resources import OverBudget, Resources
from basketry._util.sorting import sort_order
from basketry._util.validation import check_whole, is_number
from basketry._util.warning import warn
from basketry.analysis.shop import open_shop
from basketry.data.basket_data import BasketData
from basketry.data.values import ValueKind, Values, values_of
from basketry.engine.fpgrowth.workspace import NO_LIMIT
from basketry.engine.values.root import ValuedBaskets
from basketry.engine.values.workspace import ValuedSets
from basketry.errors import SettingError, TooManyResults
from basketry.mining.refusals import in_units
from basketry.mining.thresholds import DEFAULT_TOP, Threshold, least_count
from basketry.mining.values import ANY_VALUE, OutOfTime, ValueSearch
from basketry.patterns.baseline import Baseline
from basketry.patterns.itemset_table import ItemsetTable
from basketry.patterns.metadata import MiningMetadata, SearchSettings
from basketry.results.itemsets import Itemsets

#: The lengths of a search with no threshold. Without them, a supermarket's best sets are its best sellers, one by one,
#: and 996 of a wholesaler's best thousand are one list of fifty products, less one or two, from five orders.
_USUAL_MIN_LEN, _USUAL_MAX_LEN = 2, 3
#: Where most of the best sets are longer than this, they are parts of a few large orders.
_LONG_SET = 15
#: Advice is tried under this budget, which keeps a refusal to a second or two.
_ADVICE_BYTES = 32e6


def mine_valuable(
    data: Any,
    *,
    min_value: float | None = None,
    top: int | None = None,
    value: ValueKind = "sales",
    min_count: int | None = None,
    min_len: int | None = None,
    max_len: int | None = None,
    keep_fees: bool = False,
    max_memory: int | str | None = None,
    n_jobs: int | None = None,
    progress: Progress = False,
) -> Itemsets:
    """Find the sets of items that bring in the most, which are known as high-utility itemsets.

    A set's value is what its own items brought, losses included, in the baskets that hold all of it. With none of
    `min_value`, `top` and `min_count`, the result is the best 1,000 sets of two or three items.

    Args:
        data: Baskets, or anything that `read` takes, such as a file of SPMF's with utilities.
        min_value: The least value of an itemset.
        top: Choose the highest value that gives this many itemsets, and any that tie with the last. `min_value` beside
            it is a floor.
        value: "sales", "margin" or "quantity". Products with no cost have no margin, and are in no set by margin.
        min_count: The least number of baskets that must hold an itemset; by default 5 or more, as for `bundles`.
            1 gives the textbook's answer, which a few large orders can fill.
        min_len: The fewest items in an itemset.
        max_len: The most items in an itemset.
        keep_fees: Treat items named like charges, such as postage, as products.
        max_memory: Bytes, or a size such as "2 GB". A larger result raises `TooManyResults`.
        n_jobs: Threads to use; by default, one for each core.
        progress: True for a bar on standard error, or a function of the share that is done.

    Returns:
        `Itemsets`, best first, with the columns `items`, `count`, `support` and `value`.

    Raises:
        InputError: The data cannot be read.
        SettingError: A setting is out of range, or the data has no such values.
        TooManyResults: The result would pass `max_memory`. The message names a setting that fits.

    Example:
        >>> import basketry as bk
        >>> import polars as pl
        >>> lines = pl.DataFrame({"order": [1, 1, 2], "item": ["tea", "pot", "tea"], "price": [3.5, 20.0, 3.5]})
        >>> bk.mine_valuable(lines, top=2, min_count=1).to_polars()["items", "value"].rows()
        [(['pot', 'tea'], 23.5), (['pot'], 20.0)]
    """
    if value not in (kinds := typing.get_args(ValueKind)):
        raise SettingError(f"value must be one of {', '.join(map(repr, kinds))}, not {value!r}.")
    if min_value is not None and not (is_number(min_value) and math.isfinite(min_value)):
        raise SettingError(f"min_value must be a number, not {min_value!r}.")
    threshold = Threshold(min_count=min_count, top=top)
    check_whole("min_len", min_len)
    check_whole("max_len", max_len, lowest=min_len or 1)
    if min_value is None and top is None:
        top = DEFAULT_TOP
        if min_count is None:
            min_len = min_len or min(_USUAL_MIN_LEN, max_len or NO_LIMIT)
            max_len = max_len or max(_USUAL_MAX_LEN, min_len)

    shop = open_shop(data, keep_fees=keep_fees, max_memory=max_memory, n_jobs=n_jobs)
    baskets, resources = shop.baskets, replace(shop.resources, progress=progress)
    values = values_of(baskets, value)
    search = ValueSearch(
        _valued_baskets(baskets, values),
        min_count=min(threshold.count(len(baskets), least_count(len(baskets))), len(baskets) + 1),
        min_len=int(min(min_len or 1, NO_LIMIT)),
        max_len=int(min(max_len or NO_LIMIT, NO_LIMIT)),
    )
    floor = ANY_VALUE if min_value is None else min(max(values.least_units(min_value), ANY_VALUE), -ANY_VALUE)
    try:
        least = floor if top is None else search.highest_value_with(int(top), floor, resources.for_half(0))
        found = search.at_least(least, resources if top is None else resources.for_half(1))
    except OverBudget as stop:
        asked = f"at min_value={min_value}" if top is None else f"for top={top}"
        raise _refusal(search, values, asked, top, floor, resources, isinstance(stop, OutOfTime)) from None

    found = found.take(sort_order(-found.values, [found.sets]))
    if top is not None and min_count is None and max_len is None and _are_mostly_long(found):
        warn(
            f"Most of these sets are long, and parts of a few large orders. max_len={_USUAL_MAX_LEN} gives short ones."
        )
    settings = SearchSettings(
        min_len=search.min_len,
        max_len=None if search.max_len == NO_LIMIT else search.max_len,
        top=None if top is None else int(top),
        selected=True,
        value=value,
        min_value=_as_written(values, least) if least > floor else None if min_value is None else float(min_value),
    )
    table = ItemsetTable(
        sets=found.sets,
        counts=found.counts,
        kept={"value": values.as_numbers(found.values)},
        metadata=MiningMetadata.of(baskets, search.min_count, settings),
        baseline=Baseline.of(baskets),
        resources=resources,
    )
    return Itemsets(table)


def _valued_baskets(baskets: BasketData, values: Values) -> ValuedBaskets:
    """The baskets without the items whose value is unknown."""
    sets, units = baskets.sets, values.units
    if values.is_unknown.any():
        is_known = ~values.is_unknown[sets.codes]
        sets, units = sets.keep_elements(is_known), units[is_known]
    return ValuedBaskets(sets, baskets.weights, units, len(baskets.catalogue))


def _are_mostly_long(found: ValuedSets) -> bool:
    return 2 * int(np.count_nonzero(found.sets.lengths() > _LONG_SET)) > found.sets.size


def _as_written(values: Values, units: int) -> float:
    return float(values.as_numbers(np.array(units)))


def _refusal(
    search: ValueSearch, values: Values, asked: str, top: int | None, floor: int, resources: Resources, is_slow: bool
) -> TooManyResults:
    """Every setting that it advises has been tried, and fits."""
    limits, advice = resources.for_trial(_ADVICE_BYTES).quiet(), list[str]()
    for wanted in (DEFAULT_TOP, 10):
        with contextlib.suppress(OverBudget):
            if not advice and (top is None or wanted < top):
                least = search.highest_value_with(wanted, floor, limits)
                n_found = search.at_least(least, limits).sets.size
                advice.append(f"min_value={_as_written(values, least):.15g} fits, and gives {n_found:,}.")
    for max_len in range(min(_USUAL_MAX_LEN, search.max_len - 1), max(2, search.min_len) - 1, -1):
        with contextlib.suppress(OverBudget):
            shorter = replace(search, max_len=max_len)
            least = floor if top is None else shorter.highest_value_with(top, floor, limits)
            if n_found := shorter.at_least(least, limits).sets.size:
                advice.append(f"max_len={max_len} fits, and gives {n_found:,}.")
                break
    allowed = f"max_memory ({in_units(resources.max_bytes)})"
    fault = f"longer to find than {allowed} allows" if is_slow else f"more than {allowed}"
    remedy = " ".join(advice) or "Raise min_count or max_memory."
    return TooManyResults(f"The itemsets {asked} would take {fault}. {remedy}")
