"""What every layout produces, and the last steps that make `Baskets` of it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from basketry import baskets as limits
from basketry.baskets import Baskets, Deferred, Extras, Money, Note
from basketry.catalogue import one_or_many, tidy_key
from basketry.display import counted
from basketry.engine.recoding import NO_ITEM, recode
from basketry.engine.sets import Array, Sets, add_item_counts
from basketry.errors import InputError
from basketry.reading.columns import to_arrow
from basketry.reading.naming import Descriptions, name_items
from basketry.reading.options import Options


@dataclass
class Draft:
    """Baskets whose labels are still as they were written."""

    runs: Sets  # positions in `labels`; a basket may repeat one, or hold a blank
    labels: pa.Array
    weights: Array | None = None
    descriptions: Descriptions | None = None
    extras: Extras = field(default_factory=Extras)
    money: Callable[[Sets, Array], Money] | None = None  # takes the finished sets, and each label's item code
    unwanted: Array | None = None  # rows that are not baskets
    notes: list[Note] = field(default_factory=list)


def check_size(n_entries: int, source: str) -> None:
    if n_entries > limits.MAX_ENTRIES:
        raise InputError(f"{source} has more than {limits.MAX_ENTRIES:,} rows or items in baskets, the limit.")


def count_labels(draft: Draft) -> Array:
    """How often each label is written."""
    counts = np.zeros(len(draft.labels), np.int64)
    add_item_counts(Sets(draft.runs.offsets[[0, -1]], draft.runs.codes), np.ones(1, np.int64), counts)
    return counts


def finish(draft: Draft, source: str, options: Options) -> Baskets:
    check_size(len(draft.runs.codes), source)
    counts = count_labels(draft)
    catalogue, new_codes, naming_notes = name_items(draft.labels, counts, bool(options.tidy), draft.descriptions)
    sets, n_repeats = recode(draft.runs, new_codes, len(catalogue))
    notes = [*draft.notes, *naming_notes]
    if n_repeats:
        notes.append(f"An item counts once in a basket: passed over {counted(n_repeats, 'repeat')}.")

    weights = np.ones(sets.size, np.int64) if draft.weights is None else draft.weights
    unwanted = np.zeros(sets.size, bool) if draft.unwanted is None else draft.unwanted
    if draft.weights is not None and (weightless := (weights == 0) & ~unwanted).any():
        notes.append(f"Left out {counted(weightless.sum(), 'basket')} with a weight of 0.")
        unwanted = unwanted | weightless
    extras = replace(draft.extras, money=Deferred(draft.money, sets, new_codes) if draft.money else None)
    baskets = Baskets(sets, weights, catalogue, notes, source=source, extras=extras)
    if draft.weights is None and not n_repeats:  # Then the labels' counts are the items', which saves a pass.
        is_item = new_codes != NO_ITEM
        baskets.item_counts = np.bincount(new_codes[is_item], counts[is_item], len(catalogue)).astype(np.int64)
    if unwanted.any():
        baskets = baskets.take(~unwanted)
    baskets = narrow(
        baskets, options, unsold=draft.labels.filter(to_arrow(counts == 0)) if options.exclude is not None else None
    )
    return baskets.noted(Deferred(_long_baskets, baskets.sets.offsets, baskets.weights))


def narrow(baskets: Baskets, options: Options, unsold: pa.Array | None = None) -> Baskets:
    """Apply `exclude`, then `max_size`. To exclude a label that the data has, but never sold, is no mistake."""
    if options.exclude is not None:
        harmless = set() if unsold is None else {tidy_key(str(label)) for label in unsold.to_pylist()}
        labels = [
            label
            for label in one_or_many(options.exclude)
            if baskets.catalogue.find(label) is not None or tidy_key(str(label)) not in harmless
        ]
        baskets = baskets.without(labels) if labels else baskets
    if options.max_size is not None and (huge := baskets.sets.lengths() > options.max_size).any():
        n_huge = counted(baskets.weights[huge].sum(), "basket")
        baskets = baskets.take(~huge, note=f"Left out {n_huge} of more than {counted(options.max_size, 'item')}.")
    return baskets


def _long_baskets(offsets: Array, weights: Array) -> list[str]:
    """A remark when a tenth of the baskets, or fewer, are long and supply three quarters of the pairs."""
    longest_first = np.bincount(np.diff(offsets), weights)[::-1]
    sizes = np.arange(len(longest_first))[::-1]
    baskets, pairs = np.cumsum(longest_first), np.cumsum(longest_first * sizes * (sizes - 1.0))
    if not pairs.any():
        return []
    cut = np.searchsorted(pairs, 0.75 * pairs[-1])
    if baskets[cut] > 0.1 * baskets[-1] or sizes[cut] < 10:
        return []
    return [
        f"The {counted(int(baskets[cut]), 'basket')} of {sizes[cut]:,} items or more "
        f"({baskets[cut] / baskets[-1]:.1%} of all) supply {pairs[cut] / pairs[-1]:.0%} of the pairs of items, "
        f"and so shape most results. max_size={sizes[cut] - 1} leaves them out."
    ]
