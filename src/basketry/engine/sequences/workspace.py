"""The state of one search. It lives in arrays, so that the kernel can return to Python and carry on later."""

from typing import Any, NamedTuple

import numpy as np

from basketry.engine.arrays.sets import Array, Sets
from basketry.engine.sequences.bits import MOST_WORDS
from basketry.engine.sequences.root import MAX_WORDS

# The kinds of sequence that a search lists.
ALL, CLOSED, MAXIMAL = range(3)

# The flags of `Goal.roles`.
STARTS, ENDS = 1, 2

#: In a set of candidates, bit w stands for the common items of word w, and this bit for the rare items.
RARE = np.uint64(1 << MAX_WORDS)

#: One level of the depth-first search. Its occurrences, heads and extensions lie in that order on one stack.
FRAME = np.dtype(
    [
        ("start", np.uint64),  # of its occurrences
        ("stop", np.uint64),
        ("heads_start", np.uint64),  # where every occurrence is a head, the two lists are one
        ("heads_stop", np.uint64),
        ("next", np.uint64),  # its untried extensions are from here to the end, each followed by its count
        ("end", np.uint64),
        ("following", np.uint64),  # the candidates that hold its frequent extensions by a new step
        ("joining", np.uint64),  # and those that hold the ones that join its last step
        ("weight", np.float64),  # in a random walk, one over the chance of coming here
    ]
)
Frame = Any  # one such record

PROGRESS = np.dtype(
    [
        ("depth", np.int64),  # the current frame, and the length of its prefix
        ("n_found", np.int64),  # sequences in the output
        ("n_visited", np.float64),  # sequences looked at, whether listed or not; an estimate, in random walks
        ("n_listed", np.float64),  # those that were listed, likewise
        ("n_items_listed", np.float64),
        ("work", np.int64),  # steps and elements handled
        ("capacity_needed", np.int64),  # the length that the stack must have for the next extension
        ("ticket", np.int64),  # the latest number that was used in `Tallies.marks`
        ("random", np.uint64),  # the state of the random walks; 0 in a whole search
    ]
)
Progress = Any


class Goal(NamedTuple):
    """What to search for. A length is a number of items."""

    kind: int
    min_count: int
    min_len: int
    max_len: int
    required: Array  # uint32: the ranks that a sequence must all hold
    roles: Array  # uint8, by rank: STARTS if it will do in the first step, ENDS if in the last; empty if any will


class Tallies(NamedTuple):
    """Where extensions are counted."""

    counts: Array  # uint32, by rank
    marks: Array  # int64, by rank: the ticket of the last history that counted for it
    touched: Array  # uint32: the rare items that have a count
    words: Array  # uint64: a batch for `count_bits`
    word_counts: Array  # uint32: the counts of one word's 64 items


class Periods(NamedTuple):
    """By history and step of the prefix, as uint32: the steps that a new one before it could be (`closure.py`)."""

    starts: Array
    stops: Array


class Scratch(NamedTuple):
    """Arrays whose length is fixed by the root. Their pages are touched only as far as the search needs them."""

    tallies: Tallies
    selected: Array  # uint32: the heads that an extension follows
    continues: Array  # uint64, by occurrence: all ones if the one before is in the same history, else 0
    periods: Periods

    @classmethod
    def allocate(cls, n_items: int, n_steps: int) -> "Scratch":
        tallies = Tallies(
            counts=np.zeros(n_items, np.uint32),
            marks=np.zeros(n_items, np.int64),
            touched=np.empty(n_items + 1, np.uint32),
            words=np.empty(MOST_WORDS, np.uint64),
            word_counts=np.empty(64, np.uint32),
        )
        selected, starts, stops = (np.empty(n_steps + 1, np.uint32) for _ in range(3))
        return cls(tallies, selected, np.empty(n_steps, np.uint64), Periods(starts, stops))


class Stacks(NamedTuple):
    """All that grows with the search."""

    values: Array  # uint32: the frames' lists
    frames: Array
    prefix: Array  # uint32: extensions
    step_starts: Array  # uint32: where each step of the prefix begins in it, and where the last ends

    @classmethod
    def allocate(cls, n_values: int, n_frames: int) -> "Stacks":
        prefix, step_starts = np.empty(n_frames, np.uint32), np.empty(n_frames, np.uint32)
        return cls(np.empty(n_values, np.uint32), np.zeros(n_frames, FRAME), prefix, step_starts)

    def grown(self, n_values: int, depth: int) -> "Stacks":
        """Stacks with room to spare beyond `n_values` and `depth`, which hold what these hold up to that frame."""
        stacks = Stacks.allocate(max(2 * n_values, len(self.values)), max(2 * depth + 4, len(self.frames)))
        end = self.frames[depth]["end"]
        stacks.values[:end], stacks.prefix[:depth] = self.values[:end], self.prefix[:depth]
        stacks.frames[: depth + 1] = self.frames[: depth + 1]
        return stacks


class Batch(NamedTuple):
    """Sequences as the search finds them."""

    extensions: Sets  # a run for each sequence
    counts: Array  # uint32

    @classmethod
    def allocate(cls, n_sequences: int, n_elements: int) -> "Batch":
        extensions = Sets(np.zeros(n_sequences + 1, np.int64), np.empty(n_elements, np.uint32))
        return cls(extensions, np.empty(n_sequences, np.uint32))

    def copy_first(self, n_sequences: int) -> "Batch":
        offsets, codes = self.extensions.slice(0, n_sequences)
        return Batch(Sets(offsets, codes.copy()), self.counts[:n_sequences].copy())
