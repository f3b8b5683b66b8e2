"""The wide form of a pattern base: an FP-tree in flat arrays.

Items are ranks here, 0 being the commonest. Nodes are grouped by item, so a header-table entry with its
node links is one range of indexes. Each node points at its prefix, written out in `paths`, so a
conditional base is copied from contiguous memory rather than collected by climbing parents.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from basketry.engine.intrinsics import BLOCK, copy_block, fill_block
from basketry.engine.jit import kernel, signed, step, unsigned
from basketry.engine.sets import Array
from basketry.engine.tallies import ONE, ZERO

#: The rank of an item that is left out.
DROPPED = np.uint32(2**32 - 1)


class Base(NamedTuple):
    """Weighted paths as (item, path) entries, in order of path.

    Flat loops over the entries have no path ends to mispredict, which cost more than the items between.
    """

    items: Array  # uint32, for each entry
    owners: Array  # uint32, for each entry: its path
    tallies: Array  # uint64, for each path


class Nodes(NamedTuple):
    """Room for any number of trees. A tree's header table is the ranges of its items' nodes."""

    start: Array  # uint32: where the items above the node begin in `paths`
    depth: Array  # uint32: how many items are above it
    tally: Array  # uint64: the baskets that pass through it
    paths: Array  # uint32: each inserted path's items, commonest first

    @classmethod
    def allocate(cls, size: int, make: Callable[..., Array] = np.empty) -> "Nodes":
        size += BLOCK
        return cls(*(make(size, dtype) for dtype in (np.uint32, np.uint32, np.uint64, np.uint32)))


class Builder(NamedTuple):
    """Working arrays of `build_tree`. Nodes are numbered from the tree's own root, 0."""

    ranks: Array  # for each kept entry, its rank
    owners: Array  # for each kept entry, its path
    holders: Array  # the paths that hold each item, item after item
    holders_end: Array  # for each item, where its holders end
    path_start: Array  # for each path, where it begins among the kept entries
    path_length: Array  # for each path, how many of its items are in the tree so far
    reached: Array  # for each path, the node that it has got to
    newest_child: Array  # for each node
    parent: Array  # for each node

    @classmethod
    def allocate(cls, size: int) -> "Builder":
        return cls(*(np.empty(size + BLOCK, np.uint32) for _ in cls._fields))


@step
def build_tree(base: Base, rank_of: Array, builder: Builder, nodes: Nodes, header: Array, at: int) -> int:
    """Build the FP-tree of a base in `nodes[at:]`, with no sort and no hash. Returns where it ends.

    Afterwards, the nodes of item i are `header[i]` up to `header[i + 1]`.
    """
    n_kept = _rank_entries(base, rank_of, builder)
    _start_paths(builder, n_kept, len(base.tallies))
    _list_holders(builder, n_kept, len(header) - 1)
    _grow(base.tallies, builder, nodes, header, unsigned(at))
    return at + n_kept + 2


@step
def _rank_entries(base: Base, rank_of: Array, builder: Builder) -> int:
    n_kept = ZERO
    for entry in range(len(base.items)):
        rank = rank_of[base.items[entry]]
        builder.ranks[n_kept] = rank
        builder.owners[n_kept] = base.owners[entry]
        n_kept += unsigned(rank != DROPPED)
    return signed(n_kept)


@step
def _start_paths(builder: Builder, n_kept: int, n_paths: int) -> None:
    for path in range(n_paths):
        builder.reached[path] = 0
        builder.path_length[path] = 0
    for step_back in range(n_kept):
        entry = unsigned(n_kept - 1 - step_back)
        builder.path_start[builder.owners[entry]] = entry


@step
def _list_holders(builder: Builder, n_kept: int, n_items: int) -> None:
    """A counting sort of the kept entries by rank."""
    ends = builder.holders_end
    for item in range(n_items + 1):
        ends[item] = 0
    for entry in range(n_kept):
        ends[builder.ranks[entry] + ONE] += 1
    for item in range(n_items):
        ends[item + 1] += ends[item]
    for entry in range(n_kept):
        rank = builder.ranks[entry]
        builder.holders[ends[rank]] = builder.owners[entry]
        ends[rank] += 1


@step
def _grow(tallies: Array, builder: Builder, nodes: Nodes, header: Array, at: np.uint64) -> None:
    """Move every path that holds an item down one node, for each item from commonest to rarest.

    A node's newest child is the one for the current item, or else it has none for that item yet. A new
    node is written either way, and kept only if it was needed: that is cheaper than the branch.
    """
    builder.newest_child[0] = 0
    fresh, listed = ONE, ZERO
    for item in range(len(header) - 1):
        first_of_item = fresh
        header[item] = at + fresh
        for holder in range(listed, unsigned(builder.holders_end[item])):
            path = builder.holders[holder]
            parent, start, depth = (
                builder.reached[path],
                at + builder.path_start[path],
                builder.path_length[path],
            )
            nodes.paths[start + depth] = item
            nodes.start[at + fresh], nodes.depth[at + fresh], nodes.tally[at + fresh] = start, depth, ZERO
            builder.newest_child[fresh], builder.parent[fresh] = 0, parent

            newest = unsigned(builder.newest_child[parent])
            child = fresh if newest < first_of_item else newest
            fresh += unsigned(newest < first_of_item)
            nodes.tally[at + child] += tallies[path]
            builder.newest_child[parent] = builder.reached[path] = child
            builder.path_length[path] = depth + 1
        listed = unsigned(builder.holders_end[item])
    header[len(header) - 1] = at + fresh


@step
def base_size(nodes: Nodes, headers: Array, n_items: int, item: int) -> int:
    """A bound on both the entries and the paths of an item's conditional base.

    `headers` holds the header tables of one or more trees over the same items, end to end.
    """
    size = ZERO
    for table in range(item, len(headers), n_items + 1):
        for node in range(unsigned(headers[table]), unsigned(headers[table + 1])):
            size += nodes.depth[node] + ONE
    return signed(size)


@step
def conditional_base(nodes: Nodes, headers: Array, n_items: int, item: int, room: Base) -> Base:
    """The prefixes of an item's nodes, each with its node's tally, copied into `room`."""
    n_entries, n_paths = ZERO, ZERO
    for table in range(item, len(headers), n_items + 1):
        for node in range(unsigned(headers[table]), unsigned(headers[table + 1])):
            start, depth, copied = unsigned(nodes.start[node]), unsigned(nodes.depth[node]), ZERO
            while True:  # Most prefixes take one block, and the next prefix writes over the excess.
                copy_block(room.items, n_entries + copied, nodes.paths, start + copied)
                fill_block(room.owners, n_entries + copied, n_paths)
                copied += unsigned(BLOCK)
                if copied >= depth:
                    break
            room.tallies[n_paths] = nodes.tally[node]
            n_entries += depth
            n_paths += unsigned(depth > ZERO)
    return Base(room.items[:n_entries], room.owners[:n_entries], room.tallies[:n_paths])


@step
def tally_items(base: Base, totals: Array) -> None:
    """Add each path's tally to the total of each of its items."""
    for entry in range(len(base.items)):
        totals[base.items[entry]] += base.tallies[base.owners[entry]]


@kernel
def mark_owners(offsets: Array, owners: Array) -> None:
    """For each entry of some sets, write the set that it belongs to. `owners` needs a block to spare."""
    for path in range(len(offsets) - 1):
        entry, end = offsets[path] - offsets[0], offsets[path + 1] - offsets[0]
        while entry < end:
            fill_block(owners, entry, path)
            entry += BLOCK


@kernel
def plant_tree(base: Base, rank_of: Array, builder: Builder, nodes: Nodes, header: Array, at: int) -> int:
    """`build_tree`, for Python to call."""
    return build_tree(base, rank_of, builder, nodes, header, at)
