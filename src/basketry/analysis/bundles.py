"""The pairs of products that are worth promoting together."""

import math
from typing import Any

import numpy as np
import polars as pl

from basketry._util.display import counted
from basketry._util.sorting import order_by
from basketry._util.validation import check_between, check_whole
from basketry.analysis.bundle_money import USUAL_DISCOUNT, median_lines, money_together
from basketry.analysis.pairs import real_pairs
from basketry.analysis.shop import Shop, open_shop
from basketry.data.names import are_variants, pair_categories
from basketry.engine.arrays.sets import Array
from basketry.patterns.measures import wilson_interval
from basketry.patterns.pairs import hold_up, pair_codes, pair_surprise
from basketry.patterns.rule_table import RuleTable
from basketry.patterns.significance import effective_counts


def bundles(
    baskets: Any,
    n: int | None = 20,
    *,
    about: Any = None,
    min_count: int | None = None,
    alpha: float = 0.05,
    across: str | None = None,
    discount: float = USUAL_DISCOUNT,
    keep_fees: bool = False,
    ids: bool = False,
    max_memory: int | str | None = None,
    n_jobs: int | None = None,
) -> pl.DataFrame:
    """Up to `n` pairs that are significantly often bought together, best first, with no product twice.

    With costs, pairs rank by `cautious_margin`; with prices alone, by `cautious_value`; and otherwise by `surprise`.
    They describe an association in past orders, not the effect of a promotion. The products that `about` names may
    come more than once.

    Args:
        baskets: Baskets, or anything that `read` takes.
        n: The most pairs to give, or None for all.
        about: Products or categories of any level. Only pairs with one of them are sought.
        min_count: The least number of baskets that a pair must be in; by default, 5 or more.
        alpha: The share of the pairs that may be chance.
        across: A level of categories that the two products of a pair may not share.
        discount: With costs, the share off both products' prices whose cost is worked out.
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
        With costs, `margin_together`, `open_margin` and `cautious_margin` are the same in margin. `discount_cost` is
        what the discount would have cost on the baskets with both, and `break_even_baskets` how many more of those
        would pay for it; null if no number would. That is arithmetic, and no forecast.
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
    check_whole("n", n)
    check_between("discount", discount, 0, 1)
    shop = open_shop(baskets, about=about, keep_fees=keep_fees, max_memory=max_memory, n_jobs=n_jobs)
    return choose_bundles(shop, real_pairs(shop, min_count, alpha, across), n, alpha, discount=discount, ids=ids)


def choose_bundles(
    shop: Shop, pairs: RuleTable, n: int | None, alpha: float, *, discount: float = USUAL_DISCOUNT, ids: bool = False
) -> pl.DataFrame:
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
    keys, medians, at_stake = [-pair_surprise(pairs), n_first.astype(float), first], {}, {}
    if shop.money is not None:
        sure_share = np.maximum(0, wilson_interval(*effective_counts(pairs))[0] - usual)
        for name, values in (("value", shop.money), ("margin", shop.margins)):
            if values is not None:
                medians[name] = median_lines(shop.baskets, values, np.union1d(first, second))
                at_stake[f"open_{name}"] = columns["without_second"] * medians[name][second]
                at_stake[f"cautious_{name}"] = at_stake[f"open_{name}"] * sure_share + 0.0  # never -0.0
                keys.insert(0, -at_stake[f"cautious_{name}"])
    rows = _choose_apart(first, second, order_by(*keys), _most_uses(shop, first, n))
    rows = rows[hold_up(pairs, rows, alpha)][:n]
    first, second = first[rows], second[rows]
    table = {
        "first": catalogue.column(first, ids=ids),
        "second": catalogue.column(second, ids=ids),
        **{name: column[rows] for name, column in columns.items()},
        "variants": are_variants(catalogue, first, second),
    }
    if shop.money is not None:
        table |= money_together(shop.baskets, first, second, medians, discount)
    table |= {name: column[rows] for name, column in at_stake.items()}
    frame = pl.DataFrame(table | pair_categories(catalogue, first, second), nan_to_null=True)
    return frame.with_columns(frame["break_even_baskets"].cast(pl.Int64)) if "margin" in medians else frame


def bundle_notes(bundles: pl.DataFrame, discount: float = USUAL_DISCOUNT) -> list[str]:
    """Sentences that go with a table of one bundle or more."""
    are_apart = not pl.concat([bundles["first"], bundles["second"]]).is_duplicated().any()
    overlap = "No product is listed twice." if are_apart else "Pairs that share a product may count the same sale."
    if "open_value" not in bundles.columns:
        order = "Pairs rank by how far they pass what chance would give."
        return [f"{overlap} {order}" if are_apart else order]
    if "open_margin" in bundles.columns:
        return [
            f"Bought together, the {counted(len(bundles), 'pair')} here made a margin of "
            f"{bundles['margin_together'].sum():,.0f} in the data's currency. {overlap}",
            "Cautious margin sets the order. It is the second product's median margin in the baskets that lack it, as "
            "far as the pairing surely beats like baskets.",
            f"Discount cost is {100 * discount:g}% off both products in the baskets that hold both already. Break-even "
            "baskets is how many more such baskets would pay for that. It is arithmetic, and not a forecast.",
        ]
    return [
        f"Bought together, the {counted(len(bundles), 'pair')} here sold {bundles['sales_together'].sum():,.0f} "
        f"in the data's currency. {overlap}",
        "Open value is the baskets that hold the first product without the second, at the second's median line "
        "value. Cautious value, which sets the order, takes only the part of that by which the pairing beats the "
        "second's share of like baskets, at the low end of its 95% interval. It ranks pairs; it is not a forecast.",
    ]


def _most_uses(shop: Shop, paired: Array, n: int | None) -> Array:
    """For each item, how many pairs it may be in: one, except that the subject's products share the `n` rows."""
    if shop.subject is None:
        return np.ones(len(shop.is_product), np.int64)
    n_sharing = max(1, int(shop.subject[np.unique(paired)].sum()))
    return np.where(shop.subject, math.ceil((n or len(paired)) / n_sharing), 1)


def _choose_apart(first: Array, second: Array, order: Array, most_uses: Array) -> Array:
    """The pairs in an order whose items have not been used up by earlier ones. Each comes in one direction."""
    taken: dict[frozenset[int], int] = {}
    uses_left = most_uses.tolist()
    for row, one, other in zip(order.tolist(), first[order].tolist(), second[order].tolist(), strict=True):
        if uses_left[one] and uses_left[other] and taken.setdefault(frozenset((one, other)), row) == row:
            uses_left[one] -= 1
            uses_left[other] -= 1
    return np.array(list(taken.values()), np.int64)
