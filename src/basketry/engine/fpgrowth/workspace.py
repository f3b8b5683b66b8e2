"""The state of one search. It lives in arrays, so that the kernel can return to Python and carry on later."""

from typing import Any, NamedTuple

import numpy as np

from basketry.engine.arrays.sets import Array
from basketry.engine.fpgrowth.dense_counts import MAX_DENSE_ITEMS
from basketry.engine.fpgrowth.entries import Entries
from basketry.engine.fpgrowth.masks import MAX_MASK_ITEMS, MERGE_SLOTS, Rows
from basketry.engine.fpgrowth.tree import DROPPED, Base, Builder, Nodes

# The forms of a pattern base. A frame whose branches go no deeper needs only its items' tallies, and has NO_BASE.
NO_BASE, TREE, MASKS, DENSE = range(4)

# What a search is for. COUNT only counts the entries, ALL lists them, and GENERATORS lists their cores alone. CLOSED
# lists exactly the closed sets, and needs a root of masks. CLOSED_CANDIDATES, which needs fingerprints in the tallies,
# and MAXIMAL skip the branches that their own earlier entries show to hold no itemset of that kind.
COUNT, ALL, GENERATORS, CLOSED, CLOSED_CANDIDATES, MAXIMAL = range(6)

NO_LIMIT = 2**31


def _record(*fields: str, unsigned: tuple[str, ...] = ()) -> np.dtype:
    return np.dtype([(name, np.uint64 if name in unsigned else np.int64) for name in fields], align=True)


#: One level of the depth-first search: a core, and the conditional pattern base of that core.
FRAME = _record(
    "form",
    "start",  # its items, and its tree or rows, begin here in the stacks
    "end",  # and the next level may begin here
    "n_items",  # frequent items that may extend the core, commonest first
    "remaining",  # those still to try; the rarest goes first
    "n_rows",  # in MASKS form
    "chosen",  # in DENSE form: the mask of the items added to the core since the dense counts were filled
    "excluded",  # in DENSE form, in a CLOSED search: the mask of the excluded items
    "n_perfect",  # perfect extensions of the core, those of earlier levels included
    "n_limited",  # items of the core that count against `Goal.max_limited`
    "known_start",  # in a maximal search, `known[known_start:known_end]` are entries that hold the core
    "known_end",
    "known_until",  # later entries were found within this frame, so they hold the core too, but are not listed yet
    unsigned=("chosen", "excluded"),
)
Frame = Any  # one such record

PROGRESS = _record(
    "depth",  # the current frame, and the length of its core
    "n_begun",  # owned items that have been started
    "n_found",  # entries written
    "capacity_needed",  # the length that the stacks must have for the next branch
)


class Goal(NamedTuple):
    """What to search for."""

    purpose: int
    min_count: int
    max_len: int = NO_LIMIT  # of a core
    first_limited: int = NO_LIMIT  # the items from this rank on are limited
    max_limited: int = NO_LIMIT  # the most limited items in one itemset, such as those that may only be consequents
    min_len: int = 0  # a branch that cannot reach this length is skipped


class Root(NamedTuple):
    """The baskets in the form that a search starts from. Threads share it and only read it."""

    tallies: Array  # uint64, for each rank
    headers: Array  # uint32, TREE form: the header tables of one tree for each chunk of baskets
    nodes: Nodes
    rows: Rows  # MASKS form


class Lists(NamedTuple):
    """The frames' lists. Most steps take these and not all the stacks: each array passed slows compilation."""

    items: Array  # uint32: ranks in the root
    tallies: Array  # uint64, of each item together with the core
    bits: Array  # uint64, DENSE form: each item's bit in an index of the dense counts
    known: Array  # uint32, MAXIMAL: the entries that hold a frame's core


class Stacks(NamedTuple):
    """All that grows with the search. A frame owns the indexes `start:end` of the first four, but not of `known`."""

    lists: Lists
    headers: Array  # uint32
    nodes: Nodes
    rows: Rows
    base: Base  # the current branch's conditional base, if its frame is a tree
    selected: Rows  # the same, if its frame is masks
    builder: Builder

    @classmethod
    def allocate(cls, size: int) -> "Stacks":
        def empty(dtype: type) -> Array:
            return np.empty(size + MAX_MASK_ITEMS, dtype)

        return cls(
            lists=Lists(empty(np.uint32), empty(np.uint64), empty(np.uint64), empty(np.uint32)),
            headers=empty(np.uint32),
            nodes=Nodes.allocate(size),
            rows=Rows.allocate(size),
            base=Base(empty(np.uint32), empty(np.uint32), empty(np.uint64)),
            selected=Rows.allocate(size),
            builder=Builder.allocate(size),
        )

    def grown(self, size: int, frame: np.void) -> "Stacks":
        """Longer stacks that hold what these hold, up to the end of the current frame."""
        stacks = Stacks.allocate(size)
        for new, old in zip(stacks.framed(), self.framed(), strict=True):
            new[: frame["end"]] = old[: frame["end"]]
        stacks.lists.known[: frame["known_end"]] = self.lists.known[: frame["known_end"]]
        return stacks

    def framed(self) -> tuple[Array, ...]:
        return (self.lists.items, self.lists.tallies, self.lists.bits, self.headers, *self.nodes, *self.rows)


class Scratch(NamedTuple):
    """Arrays whose length is fixed by the number of items. A position is a rank within one frame."""

    frames: Array
    core: Array  # uint32
    perfect: Array  # uint32
    sums: Array  # uint64, by position: where a base from a tree is tallied; zero between uses
    totals: Array  # uint64, by position: the tally of each candidate in the current conditional base
    positions: Array  # uint32: the frequent candidates
    keys: Array  # uint64: the same, for sorting
    rank_of: Array  # uint32, by position; DROPPED between uses
    bit_of: Array  # uint64, by position; zero between uses
    marks: Array  # uint8, by rank in the root; zero between uses
    slots: Array  # uint32: the hash table that merges rows
    dense_counts: Array  # uint64: shared by the frame that filled it and all the frames below
    dense_common: Array  # uint64, CLOSED: indexed like `dense_counts`, the bits that all those rows have

    @classmethod
    def allocate(cls, n_items: int) -> "Scratch":
        size = n_items + MAX_MASK_ITEMS
        return cls(
            frames=np.zeros(size, FRAME),
            core=np.empty(size, np.uint32),
            perfect=np.empty(size, np.uint32),
            sums=np.zeros(size, np.uint64),
            totals=np.empty(size, np.uint64),
            positions=np.empty(size, np.uint32),
            keys=np.empty(size, np.uint64),
            rank_of=np.full(size, DROPPED),
            bit_of=np.zeros(size, np.uint64),
            marks=np.zeros(size, np.uint8),
            slots=np.zeros(MERGE_SLOTS, np.uint32),
            dense_counts=np.empty(1 << MAX_DENSE_ITEMS, np.uint64),
            dense_common=np.empty(1 << MAX_DENSE_ITEMS, np.uint64),
        )


class Output(NamedTuple):
    """What the search has found."""

    by_perfect: Array  # int64, COUNT: how many entries have each number of perfect extensions
    entries: Entries
    slots: Array  # uint32, CLOSED_CANDIDATES: the entries by tally
    signatures: Array  # uint64, MAXIMAL: of each entry
