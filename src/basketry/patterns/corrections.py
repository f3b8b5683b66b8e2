"""How much to correct a rule's p-value for all the rules that the search could have found."""

import math

import numpy as np

from basketry.engine.arrays.sets import Array
from basketry.patterns.metadata import MiningMetadata, allowed_items


def corrections_by_length(metadata: MiningMetadata, longest: int) -> Array:
    """For each length of rule up to `longest`, the factor that its p-values are multiplied by."""
    settings = metadata.settings
    if settings.n_tested is not None:
        return np.full(longest + 1, max(1.0, settings.n_tested))
    frequent = metadata.item_counts >= metadata.min_count
    may_precede, may_follow = (
        frequent & allowed_items(side, len(frequent)) for side in (settings.antecedent, settings.consequent)
    )
    return _layered_corrections(may_precede, may_follow, settings.max_len, settings.max_consequent_len, longest)


def _layered_corrections(
    may_precede: Array, may_follow: Array, max_len: int | None, max_consequent_len: int, longest: int
) -> Array:
    """For each rule length up to `longest`, the factor that its p-values are multiplied by.

    After Webb's layered critical values: each length has a share of alpha, split evenly among all possible
    rules of that length. Length L gets 1 / (L (L - 1)), scaled so that the allowed lengths' shares sum to 1.
    The flags say which frequent items may be on each side.
    """
    n_precede, n_either = int(may_precede.sum()), int((may_precede & may_follow).sum())
    n_only_follow = int(may_follow.sum()) - n_either
    all_shares = 1 if max_len is None else 1 - 1 / max_len
    corrections = np.ones(longest + 1)
    for length in range(2, longest + 1):
        n_rules = sum(
            math.comb(n_either, shared)
            * math.comb(n_only_follow, size - shared)
            * math.comb(n_precede - shared, length - size)
            for size in range(1, min(max_consequent_len, length - 1) + 1)
            for shared in range(min(size, n_either) + 1)
        )
        corrections[length] = max(1, min(n_rules, 10**300) * length * (length - 1) * all_shares)
    return corrections
