"""The pairs of products that are worth promoting together."""

from typing import Any

import numpy as np
import polars as pl

from basketry._util.display import counted
from basketry._util.forks import require_polars_threads
from basketry._util.sorting import order_by
from basketry._util.validation import check_whole
from basketry.analysis.pairs import real_pairs
from basketry.analysis.shop import Shop, open_shop
from basketry.data.basket_data import BasketData
from basketry.data.money import baskets_with_two, is_fully_priced
from basketry.data.names import are_variants, pair_categories
from basketry.engine.arrays.sets import Array, Sets
from basketry.patterns.measures import wilson_interval
from basketry.patterns.pairs import hold_up, pair_codes, pair_surprise
from basketry.patterns.rule_table import RuleTable
from basketry.patterns.significance import effective_counts


def bundles(
    baskets: Any,
    n: int = 20,
    *,
    min_count: int | None = None,
    alpha: float = 0.05,
    across: str | None = None,
    keep_fees: bool = False,
    ids: bool = False,
    max_memory: int | str | None = None,
    n_jobs: int | None = None,
) -> pl.DataFrame:
    """Up to `n` pairs that are significantly often bought together, best first, with no product twice.

    With prices, pairs rank by `cautious_value`; without, by `surprise`.
    They describe an association in past orders, not the effect of a promotion.

    Args:
        baskets: Baskets, or anything that `read` takes.
        n: The most pairs to give.
        min_count: The least number of baskets that a pair must be in; by default, 5 or more.
        alpha: The share of the pairs that may be chance.
        across: A level of categories that the two products of a pair may not share.
        keep_fees: Treat items named like charges, such as postage, as products.
        ids: Show products by id rather than by name.
        max_memory: Bytes, or a size such as "2 GB", that the pairs may take.
        n_jobs: Threads to use; by default, one for each core.

    Returns:
        A row for each pair. `first` and `second` are its products. `together` and `without_second` count the baskets
        with both and with the first alone. `confidence` is the share of the first's baskets that hold the second, and
        `usual_share` the share that like baskets would give. `lift`, `leverage`, `expected`, `adjusted_lift`
        and `surprise` are as for rules. `variants` is true for two versions of one product. With prices,
        `sales_together` is what both sold for in the baskets with both, `open_value` is `without_second` times the
        second's median line, and `cautious_value` is the part of that by which the pairing surely beats `usual_share`.
        Where categories are known, `first_category` and `second_category` are the narrowest ones.

    Raises:
        InputError: The data cannot be read.
        SettingError: A setting is out of range, or `across` is no level of categories.
        TooManyResults: The pairs at the given `min_count` would pass `max_memory`.

    Example:
        >>> import basketry as bk
        >>> bk.bundles("examples/sample_orders.csv", n=1)["first", "second", "together"].rows()
        [('Brie', 'Red wine', 57)]
    """
    check_whole("n", n, required=True)
    shop = open_shop(baskets, keep_fees=keep_fees, max_memory=max_memory, n_jobs=n_jobs)
    return choose_bundles(shop, real_pairs(shop, min_count, alpha, across), n, alpha, ids=ids)


def choose_bundles(shop: Shop, pairs: RuleTable, n: int, alpha: float, *, ids: bool = False) -> pl.DataFrame:
    """The table of `bundles`, from some significant pairs."""
    catalogue, (first, second) = shop.baskets.catalogue, pair_codes(pairs)
    n_first = pairs.numbers("antecedent_count")
    usual = pairs.numbers("expected") / n_first
    columns = {
        "together": pairs.counts,
        "without_second": n_first - pairs.counts,
        "confidence": pairs.numbers("confidence"),
        "usual_share": usual,
        **{name: pairs.numbers(name) for name in ("lift", "leverage", "expected", "adjusted_lift", "surprise")},
    }
    keys, values = [-pair_surprise(pairs), n_first.astype(float), first], {}
    if shop.money is not None:
        medians = _median_line_values(shop.baskets, shop.money, np.union1d(first, second))
        values["open_value"] = columns["without_second"] * medians[second]
        least_confidence = wilson_interval(*effective_counts(pairs))[0]
        values["cautious_value"] = values["open_value"] * np.maximum(0, least_confidence - usual)
        keys.insert(0, -values["cautious_value"])
    rows = _choose_apart(first, second, order_by(*keys))
    rows = rows[hold_up(pairs, rows, alpha)][:n]
    first, second = first[rows], second[rows]
    table = {
        "first": catalogue.column(first, ids=ids),
        "second": catalogue.column(second, ids=ids),
        **{name: column[rows] for name, column in columns.items()},
        "variants": are_variants(catalogue, first, second),
    }
    if shop.money is not None:
        chosen = Sets.from_lengths(np.full(len(rows), 2), np.column_stack([first, second]).ravel())
        sales: Any = baskets_with_two(shop.baskets, shop.money, chosen)[1]
        if not is_fully_priced(shop.baskets):  # A product that was never paid for may have no price, and not be free.
            sales[np.isnan(medians[first] + medians[second])] = np.nan
        table["sales_together"] = sales
    table |= {name: column[rows] for name, column in values.items()}
    return pl.DataFrame(table | pair_categories(catalogue, first, second), nan_to_null=True)


def bundle_notes(bundles: pl.DataFrame) -> list[str]:
    """Sentences that go with a table of bundles."""
    if not len(bundles):
        return ["No pair of products is both common enough and clearly beyond chance, so there is none to suggest."]
    if "open_value" not in bundles.columns:
        return ["No product is listed twice. Pairs rank by how far they pass what chance would give."]
    return [
        f"Bought together, the {counted(len(bundles), 'pair')} here sold {bundles['sales_together'].sum():,.0f} "
        "in the data's currency. No product is listed twice, so no sale is counted twice.",
        "Open value is the baskets that hold the first product without the second, at the second's median line "
        "value. Cautious value, which sets the order, takes only the part of that by which the pairing beats the "
        "second's share of like baskets, at the low end of its 95% interval. It ranks pairs; it is not a forecast.",
    ]


def _choose_apart(first: Array, second: Array, order: Array) -> Array:
    """The pairs in an order that share no item with one that was taken before."""
    taken: list[int] = []
    used: set[int] = set()
    for row, one, other in zip(order.tolist(), first[order].tolist(), second[order].tolist(), strict=True):
        if one not in used and other not in used:
            used.update((one, other))
            taken.append(row)
    return np.array(taken, np.int64)


def _median_line_values(baskets: BasketData, money: Array, wanted: Array) -> Array:
    """By code, the median of what a basket pays for a wanted item, among those that pay anything. Else NaN."""
    require_polars_threads("Ranking bundles by money")
    is_wanted, medians = np.zeros(len(baskets.catalogue), bool), np.full(len(baskets.catalogue), np.nan)
    is_wanted[wanted] = True
    weights = np.repeat(baskets.weights, baskets.sets.lengths())
    lines = pl.DataFrame({"code": baskets.sets.codes, "paid": money, "weight": weights})
    prices = lines.filter(is_wanted[baskets.sets.codes] & (money > 0)).group_by("code", "paid").sum().sort("paid")
    so_far, half = pl.col("weight").cum_sum(), pl.col("weight").sum() / 2
    lower, upper = pl.col("paid").filter(so_far >= half).first(), pl.col("paid").filter(so_far > half).first()
    found = prices.group_by("code").agg(median=(lower + upper) / 2)
    medians[found["code"].to_numpy()] = found["median"].to_numpy()
    return medians
