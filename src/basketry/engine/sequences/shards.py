"""Splitting a search among machines. A group owns some items, and its shard has all that its tasks look at.

A sequence begins at a step with its first item, so a group needs each history only from its first step with an owned
item. Here codes are ranks, and the group of a rank is its remainder: that deals out the commonest items.
"""

from collections.abc import Iterator

import numpy as np

from basketry.engine.arrays.sets import Array
from basketry.engine.sequences.histories import Gaps, StepLists
from basketry.engine.sequences.listing import write_out
from basketry.engine.sequences.root import build_root
from basketry.engine.sequences.tasks import Searcher
from basketry.engine.sequences.workspace import ALL, Goal


def cut_shards(histories: StepLists, n_groups: int) -> Iterator[tuple[int, StepLists]]:
    """Each group that needs some of these histories, with the parts that it needs."""
    step_of, history_of = histories.steps.owners(), histories.flattened().owners()
    keys = (histories.steps.codes % n_groups).astype(np.int64) * histories.size + history_of
    keys, first_elements = np.unique(keys, return_index=True)
    starts, stops = step_of[first_elements].astype(np.int64), histories.offsets[history_of[first_elements] + 1]
    edges = np.searchsorted(keys, np.arange(n_groups + 1) * histories.size)
    for group in np.flatnonzero(np.diff(edges)).tolist():
        own = slice(edges[group], edges[group + 1])
        yield group, histories.cut(starts[own], stops[own])


def mine_shard(
    shard: StepLists, group: int, n_groups: int, ranked: Array, counts: Array, min_count: int, max_len: int
) -> Iterator[tuple[StepLists, Array]]:
    """A group's sequences in the codes of `ranked`, with their counts, in batches. `counts` is by rank."""
    ranks = np.arange(len(ranked))
    goal = Goal(ALL, min_count, 1, max_len, np.empty(0, np.uint32), np.empty(0, np.uint8))
    searcher = Searcher(build_root(shard, None, ranks, len(ranks), Gaps()), counts, goal)
    for batch in searcher.run(ranks[group::n_groups]):
        if len(batch.counts):
            yield write_out([batch], ranked)
