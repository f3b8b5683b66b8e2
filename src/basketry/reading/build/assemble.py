"""What every layout produces, and the last steps that make `Baskets` of it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl
import pyarrow as pa

from basketry._util.display import counted
from basketry.data import basket_data as limits
from basketry.data.attributes import AnyNote, BasketAttributes, Deferred, Money
from basketry.data.basket_data import BasketData, noted, take_rows
from basketry.data.bins import Bins
from basketry.data.catalogue import COLUMN_LEVEL, one_or_many, tidy_key
from basketry.data.notes import Note, Option
from basketry.data.relabelling import at_level, without
from basketry.engine.arrays.recoding import NO_ITEM, recode
from basketry.engine.arrays.sets import Array, Sets, add_item_counts
from basketry.errors import InputError
from basketry.reading.build.costs import with_cost_notes
from basketry.reading.build.labels import Descriptions, name_items
from basketry.reading.build.products import with_line_categories, with_names_from_categories, with_products
from basketry.reading.options import ReadOptions
from basketry.reading.parse.columns import to_arrow

#: Long baskets are remarked on if a tenth of all, each of ten items or more, supply three quarters of the pairs.
_SHARE_OF_BASKETS, _LONG_BASKET, _SHARE_OF_PAIRS = 0.1, 10, 0.75


@dataclass
class RawBaskets:
    """Baskets whose labels are still as they were written."""

    runs: Sets  # positions in `labels`; a basket may repeat one, or hold a blank
    labels: pa.Array
    weights: Array | None = None
    descriptions: Descriptions | None = None
    attributes: BasketAttributes = field(default_factory=BasketAttributes)
    money: Callable[[Sets, Array], Money] | None = None  # takes the finished sets, and each label's item code
    unwanted: Array | None = None  # rows that are not baskets
    notes: list[AnyNote] = field(default_factory=list)
    categories: dict[str, Descriptions] = field(default_factory=dict)  # by level, as the order lines gave them
    columns: pa.Array | None = None  # for each label, the column of a table that gave it
    bins: dict[str, Bins] = field(default_factory=dict)  # by the column of a table
    quantities: Callable[[Sets, Array], Array] | None = None  # called as `money` is
    has_costs: bool = False  # whether the lines have a column of them


def check_size(n_elements: int, source: str) -> None:
    if n_elements > limits.MAX_ELEMENTS:
        raise InputError(f"{source} has more than {limits.MAX_ELEMENTS:,} rows or items in baskets, the limit.")


def count_labels(raw: RawBaskets) -> Array:
    """How often each label is written."""
    counts = np.zeros(len(raw.labels), np.int64)
    add_item_counts(Sets(raw.runs.offsets[[0, -1]], raw.runs.codes), np.ones(1, np.int64), counts)
    return counts


def finish(raw: RawBaskets, source: str, options: ReadOptions) -> BasketData:
    check_size(len(raw.runs.codes), source)
    counts = count_labels(raw)
    catalogue, new_codes, naming_notes = name_items(raw.labels, counts, bool(options.tidy), raw.descriptions)
    if raw.categories:
        catalogue = with_line_categories(catalogue, raw.categories, new_codes, options, naming_notes)
    if raw.columns is not None:
        items, labels = np.unique(new_codes, return_index=True)
        columns = pl.Series(raw.columns.take(to_arrow(labels[items != NO_ITEM])))
        catalogue = replace(catalogue, categories={COLUMN_LEVEL: columns}, bins=raw.bins)
    sets, n_repeats = recode(raw.runs, new_codes, len(catalogue))
    notes = [*raw.notes, *naming_notes]
    if n_repeats:
        notes.append(Note(f"An item counts once in a basket: passed over {counted(n_repeats, 'repeat')}"))

    weights = np.ones(sets.size, np.int64) if raw.weights is None else raw.weights
    unwanted = np.zeros(sets.size, bool) if raw.unwanted is None else raw.unwanted
    if raw.weights is not None and (weightless := (weights == 0) & ~unwanted).any():
        notes.append(Note(f"Left out {counted(weightless.sum(), 'basket')} with a weight of 0"))
        unwanted = unwanted | weightless
    attributes = replace(
        raw.attributes,
        money=Deferred(raw.money, sets, new_codes) if raw.money else None,
        quantities=Deferred(raw.quantities, sets, new_codes) if raw.quantities else None,
    )
    baskets = BasketData(sets, weights, catalogue, notes, source=source, attributes=attributes)
    if raw.weights is None and not n_repeats:  # Then the labels' counts are the items', which saves a pass.
        is_item = new_codes != NO_ITEM
        baskets.item_counts = np.bincount(new_codes[is_item], counts[is_item], len(catalogue)).astype(np.int64)
    if unwanted.any():
        baskets = take_rows(baskets, ~unwanted)
    if raw.categories and options.product_table is None:
        baskets = with_names_from_categories(baskets, options)
    unsold = raw.labels.filter(to_arrow(counts == 0)) if options.exclude is not None else None
    baskets = narrow(baskets, options, unsold, has_costs=raw.has_costs)
    return noted(baskets, Deferred(_long_baskets, baskets.sets.offsets, baskets.weights))


def narrow(
    baskets: BasketData, options: ReadOptions, unsold: pa.Array | None = None, *, has_costs: bool = False
) -> BasketData:
    """Apply `products`, `exclude`, `max_size` and `level`, in that order.

    To exclude a label that the data has, but never sold, is no mistake.
    """
    if options.product_table is not None:
        baskets = with_products(baskets, options.product_table, options.decimal)
        has_costs = has_costs or options.product_table.gave_costs
    if options.exclude is not None:
        harmless = set() if unsold is None else {tidy_key(str(label)) for label in unsold.to_pylist()}
        labels = [
            label
            for label in one_or_many(options.exclude)
            if baskets.catalogue.find(label) is not None or tidy_key(str(label)) not in harmless
        ]
        baskets = without(baskets, labels) if labels else baskets
    if options.max_size is not None and (huge := baskets.sets.lengths() > options.max_size).any():
        n_huge = counted(baskets.weights[huge].sum(), "basket")
        note = Note(f"Left out {n_huge} of more than {counted(options.max_size, 'item')}")
        baskets = noted(take_rows(baskets, ~huge), note)
    if has_costs:
        baskets = with_cost_notes(baskets)
    return baskets if options.level is None else at_level(baskets, options.level)


def _long_baskets(offsets: Array, weights: Array) -> list[Note]:
    """A remark when a few long baskets supply most of the pairs of items."""
    longest_first = np.bincount(np.diff(offsets), weights)[::-1]
    sizes = np.arange(len(longest_first))[::-1]
    baskets, pairs = np.cumsum(longest_first), np.cumsum(longest_first * sizes * (sizes - 1.0))
    if not pairs.any():
        return []
    cut = np.searchsorted(pairs, _SHARE_OF_PAIRS * pairs[-1])
    if baskets[cut] > _SHARE_OF_BASKETS * baskets[-1] or sizes[cut] < _LONG_BASKET:
        return []
    fact = (
        f"The {counted(int(baskets[cut]), 'basket')} of {sizes[cut]:,} items or more "
        f"({baskets[cut] / baskets[-1]:.1%} of all) supply {pairs[cut] / pairs[-1]:.0%} of the pairs of items, "
        "and so shape most results"
    )
    return [Note(fact, advice=(Option("max_size", int(sizes[cut]) - 1), " leaves them out."))]
