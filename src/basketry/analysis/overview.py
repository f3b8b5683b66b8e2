"""A first look at some baskets, to check how they were read and to choose a threshold."""

import textwrap
import time
from collections.abc import Callable, Iterator

import numpy as np
import polars as pl

from basketry._util.display import counted, listed, printable, text_table
from basketry._util.resources import Resources
from basketry.data.basket_data import BasketData, notes_of
from basketry.data.notes import Option
from basketry.engine.fpgrowth.root import frequent_items
from basketry.mining.search import count_frequent
from basketry.mining.thresholds import count_for_support

_SUPPORTS = [0.99, 0.95, 0.9, 0.8, 0.7, 0.6, *(step * 10.0**-power for power in range(1, 8) for step in (5, 2, 1))]
_N_COMMONEST, _MOST_COLUMNS = 10, 100
#: The ladder of supports ends once a count passes this many itemsets, or the counting this many seconds.
_MOST_ITEMSETS, _MOST_SECONDS = 10_000_000, 2.0


class _Enough(Exception):
    pass


def overview(baskets: BasketData, unused: list[str], spell: Callable[[Option], str]) -> str:
    """The text that the command `inspect` prints. `spell` writes the options that the notes name."""
    notes = [note.text(spell) for note in notes_of(baskets)]
    if unused:
        notes.append(f"Did not use {counted(len(unused), 'column')}: {listed(unused, _MOST_COLUMNS)}.")
    counts, n_baskets = baskets.item_counts, len(baskets)
    items = frequent_items(counts, 1)
    commonest = items[:_N_COMMONEST]
    sellers = {
        "item": baskets.catalogue.column(commonest),
        "count": counts[commonest],
        "support": counts[commonest] / n_baskets,
    }
    ladder = pl.DataFrame(list(_ladder(baskets)), ["min_support", "min_count", "items", "itemsets"], orient="row")
    sections = [
        f"{printable(baskets.source)}: {counted(n_baskets, 'basket')}, {counted(len(items), 'item')}",
        _sizes(baskets),
        "\n".join(
            [
                "How it was read",
                *(textwrap.fill(printable(note), 100, initial_indent="- ", subsequent_indent="  ") for note in notes),
            ]
        ),
        text_table("The commonest items", pl.DataFrame(sellers), ""),
        text_table("What each threshold gives", ladder, ""),
    ]
    return "\n\n".join(sections)


def _sizes(baskets: BasketData) -> str:
    n_up_to = np.cumsum(np.bincount(baskets.sets.lengths(), baskets.weights, 1))
    least, median, most_of_them = np.searchsorted(n_up_to, np.array([1e-15, 0.5, 0.9]) * len(baskets))
    mean = baskets.item_counts.sum() / max(1, len(baskets))
    typical = f"median {median:,}, mean {mean:.1f}, nine in ten up to {most_of_them:,}"
    return f"Items in a basket: {least:,} to {len(n_up_to) - 1:,}; {typical}"


def _ladder(baskets: BasketData) -> Iterator[tuple[str, int, int, str]]:
    """For each support, its count and the frequent items and itemsets, until those are too many to count quickly."""
    deadline, previous_count, n_itemsets = None, None, 0

    def check(n_so_far: int) -> None:
        nonlocal deadline
        deadline = deadline or time.monotonic() + _MOST_SECONDS  # Starting here leaves compilation out.
        if n_so_far > _MOST_ITEMSETS or (time.monotonic() > deadline and n_so_far > n_itemsets):
            raise _Enough(min(n_so_far - 1, _MOST_ITEMSETS))

    for support in _SUPPORTS:
        min_count = count_for_support(round(support, 10), len(baskets))
        n_items = int(np.count_nonzero(baskets.item_counts >= min_count))
        if min_count == previous_count or not n_items:
            continue
        row, previous_count = (np.format_float_positional(round(support, 10)), min_count, n_items), min_count
        try:
            n_itemsets = count_frequent(baskets, min_count, Resources.of(), check)
        except _Enough as enough:
            yield (*row, f"more than {enough.args[0]:,}")
            return
        yield (*row, f"{n_itemsets:,}")
