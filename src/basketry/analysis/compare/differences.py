"""The table of what differs between segments or periods."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from basketry._util.display import listed
from basketry._util.forks import require_polars_threads
from basketry._util.resources import Budget
from basketry._util.validation import check_between, check_whole
from basketry._util.warning import warn
from basketry.analysis.compare.candidates import families, refusing
from basketry.analysis.compare.contrasts import Contrast, SizedBaskets
from basketry.analysis.compare.customers import why_too_few_customers
from basketry.analysis.compare.days import day_codes, why_too_few_days
from basketry.analysis.compare.findings import judge
from basketry.analysis.compare.segments import Segments, divide, is_of_time, read_for
from basketry.analysis.shop import Shop, open_shop
from basketry.data.basket_data import BasketData, take_rows
from basketry.data.baskets import Baskets
from basketry.data.customers import persons
from basketry.engine.arrays.sets import Array, stable_order
from basketry.reading import as_baskets

#: Products and rules each have half of `alpha`, so that a product's p is the same whatever `max_len` is.
_N_FAMILIES = 2
#: Where matching on size leaves less than this share of the evidence, few differences can be found, and users are told.
_LITTLE_OVERLAP = 0.1
#: The peak for each item of each basket (the index, and a copy of a side), for each basket, and for each basket again
#: on each thread.
_ELEMENT_BYTES, _BASKET_BYTES, _THREAD_BYTES = 12, 160, 45
#: Tests are weighed in batches of this size, which stay in the processor's cache, or of this share of a small budget.
_BATCH_BYTES, _BATCH_SHARE = 8e6, 1 / 8
#: The peak for a row of the result, which is held twice while it is sorted.
_ROW_BYTES = 500


def compare(
    baskets: Any,
    by: Any,
    segments: Any = None,
    *,
    min_count: int | None = None,
    max_len: int | None = 2,
    alpha: float = 0.05,
    everything: bool = False,
    keep_fees: bool = False,
    ids: bool = False,
    max_memory: int | str | None = None,
    n_jobs: int | None = None,
) -> pl.DataFrame:
    """Find the products that are more popular in a segment or a period, and those that go together more there.

    A difference is listed only if neither chance, nor a few regular customers, nor a few unusual days, nor larger
    baskets on one side can explain it.

    Args:
        baskets: Baskets, or anything that `read` takes.
        by: What divides the baskets: a column that was read with `keep`; "year", "quarter", "month", "weekday" or
            "hour", which come from the time unless a column has that name; or a date, for before and after. Times are
            the shop's wall clock, so a time zone in `by` is ignored.
        segments: By default, each segment is set against the rest. Name one side to set against the rest, as in
            "December", or two to set against each other, as in ["North", "South"]. A side may have several values,
            as in "Saturday,Sunday" or [["Saturday", "Sunday"], "Friday"]. A dict gives the sides names.
        min_count: The least number of baskets, on all sides together, that a candidate must be in. By default, the
            candidates are the products in ten baskets or more and the rules of the 25,000 commonest itemsets.
        max_len: The most items in a candidate. With 1, only products are compared.
        alpha: The chance of listing any difference where there is none. Products and rules each have half of it.
        everything: List every candidate, also as "basket size may explain it", "no clear difference" or
            "too thin to tell".
        keep_fees: Treat items named like charges, such as postage, as products.
        ids: Show items by id rather than by name.
        max_memory: Bytes, or a size such as "2 GB". It bounds the work and the result, but not the baskets or, as
            in mining, their tree.
        n_jobs: Threads to use; by default, one for each core.

    Returns:
        A Polars frame with a row for each difference. The strongest come first, and products sold on one side only
        come last. A column that ends in `_against` is on the side `against`, and its twin is on the side `where`.

        - `finding`: "more popular" or "sold on one side only" for a product, or "go together more" for a rule.
        - `antecedent`, `consequent`: the rule, as lists of items. A product is a consequent with no antecedent.
        - `where`, `against`: the side where it is more so, and the other.
        - `count`, `count_against`: the baskets with all the items.
        - `confidence`, `confidence_against`: the rule's confidence, or the product's share of the baskets.
        - `lift`, `lift_against`: the rule's lift, or the product's share over its share on both sides together.
        - `adjusted_p`: the two-sided p, corrected for the number of tests. A difference has at most `alpha`.
        - `ratio`: `where` over `against`, in the product's share or the rule's odds ratio.
        - `adjusted_ratio`: the same between baskets of one size.
        - `basket_size`, `basket_size_against`: the number of items in an average basket.
        - `segment`: the side that was set against the other.

    Raises:
        SettingError: `by` or `segments` does not divide the baskets, as when a column changes inside them, or a
            setting is out of range.
        TooManyResults: The work or its result would take more than `max_memory`.

    Warns:
        UserWarning: A side has too few customers or days to test, or hardly a basket of a size that the other has.

    Example:
        >>> import basketry as bk
        >>> baskets = bk.read("examples/sample_orders.csv", keep="region")
        >>> for row in bk.compare(baskets, "region", max_len=1).iter_rows(named=True):
        ...     print(f"{row['consequent'][0]}: {row['ratio']:.1f} times as popular in {row['where']}")
        Beer: 2.5 times as popular in North
        Brie: 2.9 times as popular in South
    """
    require_polars_threads("compare")
    check_between("alpha", alpha, 0, 1)
    check_whole("min_count", min_count)
    check_whole("max_len", max_len)
    baskets = _read(baskets, by)
    shop = open_shop(
        baskets, keep_fees=keep_fees, max_memory=max_memory, n_jobs=n_jobs, needs_times=is_of_time(baskets, by)
    )
    return find_differences(shop, divide(shop.baskets, by, segments), min_count, max_len, alpha, everything, ids)


def find_differences(
    shop: Shop,
    divided: Segments,
    min_count: int | None,
    max_len: int | None,
    alpha: float,
    everything: bool = False,
    ids: bool = False,
) -> pl.DataFrame:
    """The table of `compare`."""
    baskets, customers, n_threads = shop.baskets, shop.customers, shop.resources.n_threads
    budget = Budget(shop.resources.max_bytes)
    batch_bytes = min(_BATCH_BYTES, budget.left * _BATCH_SHARE)
    with refusing("Comparing so many baskets"):
        budget.spend(baskets.sets.size * (_BASKET_BYTES + _THREAD_BYTES * n_threads))
        budget.spend(_ELEMENT_BYTES * len(baskets.sets.codes) + batch_bytes)
    days = day_codes(shop.visits)
    if not (is_on_a_side := divided.codes >= 0).all():
        baskets, divided = take_rows(baskets, is_on_a_side), divided._replace(codes=divided.codes[is_on_a_side])
        customers = persons(baskets)
        days = None if days is None else days[is_on_a_side]

    sized, comparisons = SizedBaskets(baskets, customers, days, batch_bytes, n_threads), divided.comparisons()
    first_rows = np.split(stable_order(divided.codes), np.cumsum(np.bincount(divided.codes)))[: len(comparisons)]
    is_thin = _warn_of_thin_sides(sized, divided, first_rows)
    candidates = families(baskets, min_count, max_len, budget, shop.resources)
    parts: list[pl.DataFrame] = []
    unlike = []
    for number, (names, rows) in enumerate(zip(comparisons, first_rows, strict=True)):
        if is_thin[number] and not everything and parts:  # The first part gives even an empty result its columns.
            continue
        contrast, sets, weights = Contrast(sized, rows), baskets.sets.take(rows), baskets.weights[rows]
        if contrast.overlap < _LITTLE_OVERLAP and not is_thin[number]:
            unlike.append(names[0])
        for family in candidates:
            n_tests = max(1, _N_FAMILIES * family.size * is_thin.count(False))
            tables = family.tables(sets, weights)
            found = judge(family, tables, None if is_thin[number] else contrast, n_tests, alpha, everything)
            with refusing("The result", ", raise min_count or name fewer segments"):
                budget.spend(len(found.findings) * _ROW_BYTES)
            if len(found.findings) or not parts:
                parts.append(found.frame(baskets.catalogue, names, contrast.mean_sizes, ids))
    if unlike:
        warn(
            f"Few baskets of {listed(unlike, 5)} are the same size as any on the other side, "
            "so most differences cannot be told from the effect of size."
        )
    return pl.concat(parts).sort("_tier", "_order", maintain_order=True).drop("_tier", "_order")


def _read(data: Any, by: Any) -> BasketData:
    """A source is read with the column that `by` names, unless it can be read only once."""
    if isinstance(data, Baskets | BasketData | Iterator) or (isinstance(data, str) and data == "-"):
        return as_baskets(data, "all")
    return read_for(by, lambda kept: as_baskets(data, "all", keep=kept or None))


def _warn_of_thin_sides(baskets: SizedBaskets, divided: Segments, first_rows: list[Array]) -> list[bool]:
    """For each comparison, whether either side has too few customers or days. One warning covers them all."""

    def why_thin(rows: Array) -> str | None:
        why = why_too_few_customers(baskets.customers[rows], baskets.weights[rows])
        if why is None and divided.is_calendar and baskets.days is not None:
            return why_too_few_days(baskets.days[rows])
        return why

    comparisons, reasons = divided.comparisons(), {}
    for number, (names, rows) in enumerate(zip(comparisons, first_rows, strict=True)):
        if why := why_thin(rows):
            reasons[number] = names[0], why
        elif why := why_thin(divided.codes != number):
            reasons[number] = names[1], why
    if reasons:
        (name, why), *others = reasons.values()
        more = f" Also too thin: {listed([other for other, _ in others], 5)}." if others else ""
        warn(f"{name!r} is too thin to tell: {why}.{more}")
    return [number in reasons for number in range(len(comparisons))]
