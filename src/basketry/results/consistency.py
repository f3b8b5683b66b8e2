"""Checking that the numbers of a saved result could have come from baskets. A checksum covers only its header."""

from collections.abc import Iterator, Mapping

import numpy as np

from basketry.engine.arrays.sets import Array, Sets
from basketry.patterns.metadata import MiningMetadata

#: Columns whose values lie between 0 and 1, or are NaN.
_SHARES = ("simpler_confidence", "independence_p", "adjusted_p", "unadjusted_independence_p", "unadjusted_p")


def first_impossibility(metadata: MiningMetadata, sets: Mapping[str, Sets], numbers: Mapping[str, Array]) -> str | None:
    """Words for the first row that no baskets could give, or None if there is none."""
    for fault, is_wrong in _checks(metadata, sets, numbers):
        if is_wrong.any():
            return f"in row {int(is_wrong.argmax()) + 1:,}, {fault}"
    return None


def _checks(
    metadata: MiningMetadata, sets: Mapping[str, Sets], numbers: Mapping[str, Array]
) -> Iterator[tuple[str, Array]]:
    """Each fault with the rows that have it. A check may rely on the earlier ones having passed."""
    count, n_baskets = numbers["count"], metadata.n_baskets
    yield f"the count is not between 0 and the {n_baskets:,} baskets", (count < 0) | (count > n_baskets)
    for name, column in sets.items():
        lengths, own_count = column.lengths(), numbers.get(f"{name}_count", count)
        yield f'"{name}" is empty', lengths == 0
        is_out_of_order = np.append(False, column.codes[1:] <= column.codes[:-1])[: len(column.codes)]
        is_out_of_order[column.offsets[:-1]] = False
        yield (
            f'"{name}" has an item twice or out of order',
            np.logical_or.reduceat(is_out_of_order, column.offsets[:-1]),
        )
        rarest = np.minimum.reduceat(metadata.item_counts[column.codes], column.offsets[:-1])
        is_off = np.where(lengths == 1, own_count != rarest, own_count > rarest)
        yield f'the count of "{name}" does not fit the counts of its items', is_off
    derived: dict[str, tuple[Array, Array | int]] = {"support": (count, n_baskets)}
    if "antecedent_count" in numbers:
        left, right = numbers["antecedent_count"], numbers["consequent_count"]
        is_off = (count > np.minimum(left, right)) | (left + right - count > n_baskets)
        yield "the count does not fit the counts of the two sides", is_off
        derived |= {"confidence": (count, left), "lift": (1.0 * count * n_baskets, 1.0 * left * right)}
    for name, (numerator, denominator) in derived.items():
        if name in numbers:
            is_off = np.abs(numbers[name] * denominator - numerator) > 1e-9 * numerator
            yield f"the {name} is not what the counts give", is_off
    for name in _SHARES:
        if name in numbers:
            yield f"{name} is not between 0 and 1", (numbers[name] < 0) | (numbers[name] > 1)
