"""The pairs of products that are worth promoting together."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl

from basketry.baskets import Baskets
from basketry.display import counted, listed
from basketry.engine.sets import Array
from basketry.mining import mine_rules
from basketry.reading import as_baskets
from basketry.rules import Rules
from basketry.thresholds import check_whole

#: Without a threshold, the commonest so many rules between two products are the candidates.
CANDIDATE_RULES = 200_000

# Exports list charges as if they were products. They go with everything, and nobody promotes them.
_FEE = re.compile(
    r"(.+ )?(postage|shipping|freight|fees?|(sur)?charges?)|"
    r"(next day |standard |express )?(delivery|carriage)|manual|discount",
    re.IGNORECASE,
)


def bundles(
    baskets: Any, n: int = 20, *, min_count: int | None = None, alpha: float = 0.05, ids: bool = False
) -> pl.DataFrame:
    """Up to `n` pairs that are significantly often bought together, best first, with no product twice.

    With prices, pairs rank by `cautious_value`; without, by leverage. docs/reports.md defines the columns.
    They describe an association in past orders, not the effect of a promotion.

    Args:
        baskets: Baskets, or anything that `read` takes.
        n: The most pairs to give.
        min_count: The least number of baskets that a pair must be in; by default, 5 or more.
        alpha: The level of the significance test.
        ids: Show products by id rather than by name.
    """
    check_whole("n", n or 0)
    baskets = as_baskets(baskets).named()
    return choose_bundles(baskets, pair_rules(baskets, min_count).significant(alpha), n, ids=ids)


def fees_of(baskets: Baskets) -> list[int]:
    """The codes of the items whose names say that they are charges, such as postage."""
    return [code for code, name in enumerate(baskets.catalogue.labels) if _FEE.fullmatch(str(name).strip())]


def without_fees(rules: Rules, baskets: Baskets) -> Rules:
    return rules.take(np.flatnonzero(~rules.holding(np.array(fees_of(baskets), np.uint32))))


def pair_rules(baskets: Baskets, min_count: int | None) -> Rules:
    top = CANDIDATE_RULES if min_count is None else None
    return without_fees(mine_rules(baskets, min_count=min_count, top=top, min_confidence=0, max_len=2), baskets)


def choose_bundles(baskets: Baskets, pairs: Rules, n: int, *, ids: bool = False) -> pl.DataFrame:
    first, second = (pairs.sets_of(side).codes for side in Rules.set_columns)
    confidence, usual = pairs.numbers("confidence"), pairs.numbers("consequent_support")
    columns = {
        "together": pairs.counts,
        "without_second": pairs.numbers("antecedent_count") - pairs.counts,
        "confidence": confidence,
        "usual_share": usual,
        "lift": pairs.numbers("lift"),
        "leverage": pairs.numbers("leverage"),
    }
    merit, money = columns["leverage"], baskets.money
    if money is not None:
        open_value = columns["without_second"] * _median_line_values(baskets, money, second)[second]
        merit = open_value * np.maximum(0, pairs.numbers("confidence_lower") - usual)
        columns |= {"open_value": open_value, "cautious_value": merit}
    order = np.lexsort((second, first, -confidence, -columns["leverage"], -merit))
    rows = order[without_overlap(zip(first[order].tolist(), second[order].tolist(), strict=True), n)]
    table = pl.DataFrame(
        {
            "first": baskets.catalogue.column(first[rows], ids=ids),
            "second": baskets.catalogue.column(second[rows], ids=ids),
            **{name: values[rows] for name, values in columns.items()},
        }
    )
    if money is not None:
        table.insert_column(
            table.width - 2, pl.Series("sales_together", _sales_together(baskets, money, first[rows], second[rows]))
        )
    return table


def bundle_notes(baskets: Baskets, bundles: pl.DataFrame) -> list[str]:
    """Sentences that go with a table of bundles."""
    if not len(bundles):
        return [
            "No pair of products is together clearly more often than chance would have it, so there is none to suggest."
        ]
    notes = ["No product is listed twice. Pairs rank by how many more baskets hold both than chance would give."]
    if "open_value" in bundles.columns:
        notes = [
            f"Bought together, the {counted(len(bundles), 'pair')} here sold {bundles['sales_together'].sum():,.0f} "
            "in the data's currency. No product is listed twice, so no sale is counted twice.",
            "Open value is the baskets that hold the first product without the second, at the second's median line "
            "value. Cautious value, which sets the order, takes only the part of that by which the pairing beats the "
            "second's usual share, at the low end of its 95% interval. It ranks pairs; it is not a forecast.",
        ]
    if fees := [baskets.catalogue.labels[code] for code in fees_of(baskets)]:
        notes.append(f"Left out, because their names say that they are charges and not products: {listed(fees, 6)}.")
    return notes


def without_overlap(sets: Iterable[Iterable[Any]], n: int) -> list[int]:
    """The positions of the first `n` sets that share no item with one that was taken before."""
    taken: list[int] = []
    used: set[Any] = set()
    for position, items in enumerate(sets):
        if len(taken) == n:
            break
        if used.isdisjoint(items):
            used.update(items)
            taken.append(position)
    return taken


def _median_line_values(baskets: Baskets, money: Array, wanted: Array) -> Array:
    """By code, the median of what a basket pays for the item, among those that pay anything. 0 if not `wanted`."""
    medians = np.zeros(len(baskets.catalogue))
    lines = np.flatnonzero((np.bincount(wanted, minlength=len(medians)) > 0)[baskets.sets.codes] & (money > 0))
    lines = lines[np.lexsort((money[lines], baskets.sets.codes[lines]))]
    n_until = np.cumsum(baskets.weights[baskets.sets.owners()[lines]])
    codes, n_lines = np.unique(baskets.sets.codes[lines], return_counts=True)
    ends = n_until[np.cumsum(n_lines) - 1]
    twice_middle = ends + np.append(0, ends[:-1])[: len(ends)] - 1
    lower, upper = (np.searchsorted(n_until, (twice_middle + up) // 2, side="right") for up in (0, 1))
    medians[codes] = (money[lines[lower]] + money[lines[upper]]) / 2
    return medians


def _sales_together(baskets: Baskets, money: Array, first: Array, second: Array) -> Array:
    """For each pair, what was paid for its two products in the baskets that hold both."""
    pair_of = np.full(len(baskets.catalogue), -1, np.int32)
    pair_of[first] = pair_of[second] = np.arange(len(first))
    lines = np.flatnonzero(pair_of[baskets.sets.codes] >= 0)
    rows, pairs = baskets.sets.owners()[lines].astype(np.int64), pair_of[baskets.sets.codes[lines]]
    _, group, n_held = np.unique(rows * len(first) + pairs, return_inverse=True, return_counts=True)
    paid = np.nan_to_num(money[lines]) * baskets.weights[rows] * (n_held[group] == 2)
    return np.bincount(pairs, paid, len(first)).astype(float)
