"""Checking that saved sequences could have come from customers. A checksum covers only the file's header."""

from collections.abc import Iterator, Mapping

import numpy as np

from basketry.engine.arrays.sets import Array, Sets
from basketry.engine.sequences.histories import StepLists
from basketry.patterns.metadata import MiningMetadata
from basketry.patterns.sequence_table import SIDE_COUNTS


def first_impossible_sequence(
    metadata: MiningMetadata, sequences: StepLists, numbers: Mapping[str, Array]
) -> str | None:
    """Words for the first row that no histories could give, or None if there is none."""
    for fault, is_wrong in _checks(metadata, sequences, numbers):
        if is_wrong.any():
            return f"in row {int(is_wrong.argmax()) + 1:,}, {fault}"
    return None


def _checks(
    metadata: MiningMetadata, sequences: StepLists, numbers: Mapping[str, Array]
) -> Iterator[tuple[str, Array]]:
    """Each fault with the rows that have it. A check may rely on the earlier ones having passed."""
    count, n_customers, steps, runs = numbers["count"], metadata.n_baskets, sequences.steps, sequences.flattened()
    has_empty_step = Sets(sequences.offsets, steps.offsets[:-1]).count_elements(steps.lengths() == 0) > 0
    yield "the sequence or one of its steps is empty", has_empty_step | (sequences.n_steps() == 0)
    is_out_of_order = np.diff(steps.owners().astype(np.int64) << 32 | steps.codes, prepend=-1) <= 0
    yield "a step has an item twice or out of order", runs.count_elements(is_out_of_order) > 0
    rarest = np.minimum.reduceat(metadata.item_counts[runs.codes], runs.offsets[:-1])
    is_off = np.where(runs.lengths() == 1, count != rarest, count > rarest) | (count < metadata.min_count)
    yield "the count does not fit the threshold and the counts of its items", is_off
    sides = np.array([numbers[name] for name in SIDE_COUNTS])
    yield (
        "the count does not fit the counts of the two sides",
        (sides.min(axis=0) < count) | (sides.max(axis=0) > n_customers),
    )
    yield "the support is not what the counts give", ~np.isclose(numbers["support"] * n_customers, count, 1e-9, 0)
