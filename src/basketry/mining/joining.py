"""Joining rules that were mined in parts, each at a count of its own, into one result."""

import dataclasses

import numpy as np

from basketry.engine.arrays.lattice import Lattice, distinct_sets, link_subsets
from basketry.engine.arrays.sets import Sets, offsets_of
from basketry.engine.rules.generate import RuleRows
from basketry.patterns.metadata import MiningMetadata
from basketry.patterns.rule_table import RuleTable


def joined_rules(parts: list[RuleTable], metadata: MiningMetadata) -> RuleTable:
    """All the rules of some searches of the same baskets, in one lattice.

    The result has the lowest count of the parts that have rules, and the highest length limit. So `significant`
    corrects for a search that covers them all, and its summary says that the count is the lowest of several.
    """
    limits = [part.metadata.settings.max_len or 0 for part in parts]
    parts = [part for part in parts if len(part)] or [min(parts, key=lambda part: part.metadata.min_count)]
    counts_differ = len({part.metadata.min_count for part in parts}) > 1
    own_sets, own_counts, own_rows = zip(*map(_frequent_part, parts), strict=True)
    sets, new_rows = distinct_sets(Sets.concat(own_sets))
    counts = np.empty(sets.size, np.int64)
    counts[new_rows] = np.concatenate(own_counts)
    starts = offsets_of(np.array([part.size for part in own_sets]))[:-1]
    rows = np.concatenate([new_rows[start + rows] for start, rows in zip(starts, own_rows, strict=True)], axis=1)
    lattice = Lattice.of(sets, counts, link_subsets(sets, parts[0].resources.n_threads), metadata.n_baskets)

    metadata = metadata.with_settings(max_len=max(limits) if all(limits) else None, per_value=counts_differ)
    metadata = dataclasses.replace(metadata, min_count=min(part.metadata.min_count for part in parts))
    return RuleTable.in_lattice(lattice, RuleRows(*rows), metadata, parts[0].baseline, parts[0].resources)


def _frequent_part(rules: RuleTable) -> tuple[Sets, np.ndarray, np.ndarray]:
    """The sets of the rules' lattice that reach their count, the counts of those, and the rules as rows of them."""
    assert rules.lattice is not None
    counts = rules.lattice.counts[:-1]
    kept = np.flatnonzero(counts >= rules.metadata.min_count)
    rows = np.array(rules.rows)
    return rules.lattice.sets.take(kept), counts[kept], np.searchsorted(kept, rows)
