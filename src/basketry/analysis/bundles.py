"""The pairs of products that are worth promoting together."""

from typing import Any

import numpy as np
import polars as pl

from basketry._util.display import counted
from basketry._util.forks import require_polars_threads
from basketry._util.sorting import order_by
from basketry._util.validation import check_whole
from basketry.analysis.charges import fee_warning, without_fees
from basketry.analysis.groups import baskets_with_two, known_money, warn_of_currencies
from basketry.analysis.names import are_variants, pair_categories
from basketry.analysis.pairs import pair_codes, pair_surprise, real_pairs
from basketry.data.basket_data import BasketData
from basketry.data.relabelling import described
from basketry.engine.arrays.sets import Array, Sets
from basketry.reading import as_baskets
from basketry.results.rules import Rules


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
) -> pl.DataFrame:
    """Up to `n` pairs that are significantly often bought together, best first, with no product twice.

    With prices, pairs rank by `cautious_value`; without, by `surprise`.
    They describe an association in past orders, not the effect of a promotion.

    Args:
        baskets: Baskets, or anything that `read` takes.
        n: The most pairs to give.
        min_count: The least number of baskets that a pair must be in; by default, 5 or more.
        alpha: The level of the significance test.
        across: A level of categories that the two products of a pair may not share.
        keep_fees: Treat items named like charges, such as postage, as products.
        ids: Show products by id rather than by name.
        max_memory: Bytes, or a size such as "2 GB", that the pairs may take.

    Returns:
        A row for each pair. `first` and `second` are its products. `together` and `without_second` count the baskets
        with both and with the first alone. `confidence` is the share of the first's baskets that hold the second, and
        `usual_share` the share that baskets of those sizes would give. `lift`, `leverage`, `expected`, `adjusted_lift`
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
    baskets = described(as_baskets(baskets, "all"))
    warn_of_currencies(baskets)
    pairs = real_pairs(baskets, min_count, alpha, across=across, max_memory=max_memory)
    return choose_bundles(baskets, pairs if keep_fees else without_fees(pairs, fee_warning(baskets)), n, ids=ids)


def choose_bundles(baskets: BasketData, pairs: Rules, n: int, *, ids: bool = False) -> pl.DataFrame:
    first, second = pair_codes(pairs)
    n_first = pairs._numbers("antecedent_count")
    usual = pairs._numbers("expected") / n_first
    columns = {
        "together": pairs._counts,
        "without_second": n_first - pairs._counts,
        "confidence": pairs._numbers("confidence"),
        "usual_share": usual,
        **{name: pairs._numbers(name) for name in ("lift", "leverage", "expected", "adjusted_lift", "surprise")},
    }
    money = known_money(baskets)
    values: dict[str, Array] = {}
    if money is not None:
        medians = _median_line_values(baskets, money, second)
        values["open_value"] = columns["without_second"] * medians[second]
        values["cautious_value"] = values["open_value"] * np.maximum(0, pairs._numbers("confidence_lower") - usual)
    keys = [-values["cautious_value"]] if values else []
    rows = choose_apart(pairs, order_by(*keys, -pair_surprise(pairs), n_first.astype(float), first), n)
    table = {
        "first": baskets.catalogue.column(first[rows], ids=ids),
        "second": baskets.catalogue.column(second[rows], ids=ids),
        **{name: column[rows] for name, column in columns.items()},
        "variants": are_variants(baskets.catalogue, first[rows], second[rows]),
    }
    if money is not None:
        chosen = Sets.from_lengths(np.full(len(rows), 2), np.column_stack([first[rows], second[rows]]).ravel())
        sales: Any = baskets_with_two(baskets, chosen)[1]
        table["sales_together"] = np.where(np.isnan(medians[first[rows]] + medians[second[rows]]), np.nan, sales)
    table |= {name: column[rows] for name, column in values.items()}
    return pl.DataFrame(table | pair_categories(baskets.catalogue, first[rows], second[rows]), nan_to_null=True)


def bundle_notes(bundles: pl.DataFrame) -> list[str]:
    """Sentences that go with a table of bundles."""
    if not len(bundles):
        return ["No pair of products is both common enough and clearly beyond chance, so there is none to suggest."]
    if "open_value" not in bundles.columns:
        return ["No product is listed twice. Pairs rank by how far they pass what basket sizes alone would give."]
    return [
        f"Bought together, the {counted(len(bundles), 'pair')} here sold {bundles['sales_together'].sum():,.0f} "
        "in the data's currency. No product is listed twice, so no sale is counted twice.",
        "Open value is the baskets that hold the first product without the second, at the second's median line "
        "value. Cautious value, which sets the order, takes only the part of that by which the pairing beats the "
        "second's share of baskets of the same sizes, at the low end of its 95% interval. "
        "It ranks pairs; it is not a forecast.",
    ]


def choose_apart(rules: Rules, order: Array, n: int) -> Array:
    """The first `n` rules in an order that share no item with one that was taken before."""
    offsets, codes = rules._sides.sets
    taken: list[int] = []
    used: set[int] = set()
    for rule in order:
        if len(taken) == n:
            break
        row = rules._columns["itemset"][rule]
        if used.isdisjoint(items := codes[offsets[row] : offsets[row + 1]].tolist()):
            used.update(items)
            taken.append(rule)
    return np.array(taken, np.int64)


def _median_line_values(baskets: BasketData, money: Array, wanted: Array) -> Array:
    """By code, the median of what a basket pays for a wanted item, among those that pay anything. Else NaN."""
    require_polars_threads("Ranking bundles by money")
    is_wanted, medians = np.zeros(len(baskets.catalogue), bool), np.full(len(baskets.catalogue), np.nan)
    is_wanted[wanted] = True
    lines = pl.DataFrame(
        {"code": baskets.sets.codes, "paid": money, "n": np.repeat(baskets.weights, baskets.sets.lengths())}
    )
    paying = lines.filter(is_wanted[baskets.sets.codes] & (money > 0))
    codes, paid, n_paying = (column.to_numpy() for column in paying.group_by("code", "paid").sum().sort("code", "paid"))
    n_until, is_last = np.cumsum(n_paying), np.diff(codes, append=len(medians)) > 0
    ends = n_until[is_last]
    twice_middle = ends + np.append(0, ends[:-1])[: len(ends)] - 1
    lower, upper = (np.searchsorted(n_until, (twice_middle + up) // 2, side="right") for up in (0, 1))
    medians[codes[is_last]] = (paid[lower] + paid[upper]) / 2
    return medians
