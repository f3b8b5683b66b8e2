"""Matching given sequences against histories."""

import numpy as np

from basketry.engine.arrays.sets import Array, Sets, items_of
from basketry.engine.runtime.jit import kernel, unsigned
from basketry.engine.runtime.threads import spans
from basketry.engine.sequences.histories import Gaps, StepLists
from basketry.engine.sequences.projection import project
from basketry.engine.sequences.root import Root, build_root
from basketry.engine.sequences.workspace import Scratch, Stacks

#: Between calls, Ctrl-C gets its turn.
_SEQUENCES_PER_CALL = 1 << 10


def holders(histories: StepLists, window_ends: Array, sequence: Sets) -> Array:
    """The rows of the histories that hold one sequence, whose steps are given."""
    occurrences = None
    for number in range(sequence.size):
        wanted = sequence.slice(number, number + 1).codes
        places = np.flatnonzero(histories.steps.count_elements(np.isin(histories.steps.codes, wanted)) == len(wanted))
        if occurrences is not None:
            # Of the occurrences before a step, the last has the window that reaches furthest.
            reach = np.append(0, window_ends[occurrences])[np.searchsorted(occurrences, places)]
            places = places[places < reach]
        occurrences = places
    return np.unique(np.searchsorted(histories.offsets, np.asarray(occurrences), "right") - 1)


def count_holders(histories: StepLists, days: Array | None, n_codes: int, gaps: Gaps, sequences: StepLists) -> Array:
    """For each sequence, the number of histories that hold it. It is quickest where neighbours begin alike."""
    item_counts = histories.item_counts(n_codes)
    used = np.flatnonzero(np.bincount(sequences.steps.codes))
    ranked = used[np.argsort(-item_counts[used], kind="stable")]
    root, rank_of = build_root(histories, days, ranked, n_codes, gaps), np.zeros(n_codes, np.uint32)
    rank_of[ranked] = np.arange(len(ranked))
    runs = Sets(sequences.flattened().offsets, 2 * rank_of[sequences.steps.codes] + 1)
    runs.codes[sequences.steps.offsets[:-1]] -= 1
    most_occurrences = runs.count_elements(root.lookup.steps_of.lengths()[runs.codes >> 1]).max(initial=0)
    stacks = Stacks.allocate(2 * most_occurrences + 1, runs.lengths().max(initial=0) + 1)
    scratch, counts = Scratch.allocate(len(ranked), root.steps.size), np.zeros(runs.size, np.int64)
    for start, stop in spans(runs.size, _SEQUENCES_PER_CALL):
        _count_runs(root, runs.slice(start, stop), stacks, scratch, counts[start:stop])
    return counts


@kernel
def _count_runs(root: Root, runs: Sets, stacks: Stacks, scratch: Scratch, counts: Array) -> None:
    """Follow each run of extensions down from the last frame that it shares with the run before."""
    n_known = count = 0
    for row in range(len(counts)):
        extensions, n_shared = items_of(runs, row), 0
        while n_shared < min(n_known, len(extensions)) and stacks.prefix[n_shared] == extensions[n_shared]:
            n_shared += 1
        if n_shared == len(extensions) < n_known:  # Frames keep no count, so its last one is made again.
            n_shared -= 1
        for depth in range(n_shared, len(extensions)):
            frame, child = stacks.frames[depth], stacks.frames[depth + 1]
            stacks.prefix[depth] = extensions[depth]
            count = project(root, unsigned(extensions[depth]), depth, frame, child, stacks.values, scratch)
            child.end = child.heads_stop
        n_known, counts[row] = len(extensions), count
