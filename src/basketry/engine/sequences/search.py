"""The depth-first search for sequences.

Each turn of the loop takes the current frame's next extension, finds the occurrences of the longer prefix, counts that
prefix's own extensions, and records it. The package's docstring defines the words.
"""

import numpy as np

from basketry.engine.arrays.hashing import GOLDEN_RATIO
from basketry.engine.arrays.sets import Array
from basketry.engine.runtime.intrinsics import popcount
from basketry.engine.runtime.jit import ONE, ZERO, kernel, signed, step, unsigned, view
from basketry.engine.sequences.closure import Question, always_joined, has_insertion
from basketry.engine.sequences.constraints import drop_hopeless, is_wanted
from basketry.engine.sequences.counting import push_common, push_rare
from basketry.engine.sequences.projection import project
from basketry.engine.sequences.root import Prefix, Root
from basketry.engine.sequences.workspace import ALL, CLOSED, RARE, Batch, Frame, Goal, Progress, Scratch, Stacks

# Why the kernel returned.
DONE, PAUSED, STACKS_FULL, OUTPUT_FULL = range(4)

# What the test of a closed or maximal search says: list the prefix, pass over it, or leave its whole branch.
_LIST, _PASS, _PRUNE = range(3)

#: Words and elements handled before the kernel returns to Python: some tens of milliseconds.
_WORK_BETWEEN_PAUSES = 1 << 24
#: What any extension costs, in the same unit, so that a search of few histories pauses too.
_WORK_OF_AN_EXTENSION = 128
#: A random walk takes an extension with a chance that grows as this power of its count, as its branch tends to.
_WALK_POWER = 4


@kernel
def search(root: Root, goal: Goal, stacks: Stacks, scratch: Scratch, output: Batch, state: Array) -> int:
    """Find the sequences that grow from the first frame's extensions, from where the last call stopped.

    Returns DONE, or the reason why it stopped early. The caller deals with that and calls again.
    """
    progress, values = state[0], stacks.values
    pause_at, is_constrained = progress.work + _WORK_BETWEEN_PAUSES, len(goal.required) + len(goal.roles) > 0
    while progress.work < pause_at:
        depth = progress.depth
        frame, child = stacks.frames[depth], stacks.frames[depth + 1]
        if frame.next == frame.end:
            if depth == 0:
                return DONE
            progress.depth -= 1
            continue
        if progress.random:
            _keep_one_at_random(values, frame, progress)
        extension, count = unsigned(values[frame.next]), signed(values[frame.next + ONE])
        status = _check_capacity(root, extension, stacks, output, progress)
        if status != DONE:
            return status

        frame.next += unsigned(2)
        stacks.prefix[depth], child.weight = extension, frame.weight
        progress.n_visited += frame.weight
        progress.work += _WORK_OF_AN_EXTENSION + depth
        extensions, is_longest, verdict = stacks.prefix[: depth + 1], depth + 1 >= goal.max_len, _LIST
        if goal.kind != ALL or not is_longest:
            project(root, extension, depth, frame, child, values, scratch)
            _push_extensions(root, extension, frame, child, goal.min_count, values, scratch, progress)
        if goal.kind != ALL or is_constrained:
            prefix = _in_steps(extensions, stacks.step_starts)
            if goal.kind != ALL:
                verdict = _test(root, goal, prefix, child, values, scratch, progress)
            if is_constrained and verdict == _LIST and not is_wanted(prefix, goal):
                verdict = _PASS
            if is_constrained and not is_longest:
                drop_hopeless(prefix, goal, root.has_gaps, values, child)
        if verdict == _LIST and len(extensions) >= goal.min_len:
            _record(extensions, count, frame.weight, output, progress)
        if verdict != _PRUNE and not is_longest and child.next < child.end:
            progress.depth += 1
    return PAUSED


@step
def _check_capacity(root: Root, extension: np.uint64, stacks: Stacks, output: Batch, progress: Progress) -> int:
    """DONE if there is room for all that an extension can add, and else what is full."""
    offsets, depth = root.lookup.steps_of.offsets, progress.depth
    n_item_steps = offsets[(extension >> ONE) + ONE] - offsets[extension >> ONE]
    progress.capacity_needed = signed(stacks.frames[depth].end) + 2 * n_item_steps + 4 * len(offsets)
    if progress.capacity_needed > len(stacks.values) or depth + 3 > len(stacks.frames):
        return STACKS_FULL
    n_written = output.extensions.offsets[progress.n_found]
    if progress.n_found == len(output.counts) or n_written + depth >= len(output.extensions.codes):
        return OUTPUT_FULL
    return DONE


@step
def _push_extensions(
    root: Root,
    extension: np.uint64,
    frame: Frame,
    child: Frame,
    min_count: int,
    values: Array,
    scratch: Scratch,
    progress: Progress,
) -> None:
    """Give the child its frequent extensions. Only candidates that were frequent for its parent are counted."""
    child.next = child.end = child.heads_stop
    n_items, is_new_step = unsigned(len(root.lookup.steps_of.offsets) - 1), not extension & ONE
    progress.work += signed(frame.heads_stop - frame.heads_start)
    child.joining, every_candidate = ZERO, RARE | ((ONE << unsigned(len(root.after))) - ONE)
    for joins in range(unsigned(1 + root.has_joins)):
        if joins:
            places, table, below = values[child.start : child.stop], root.within, extension >> ONE
            candidates = frame.following if is_new_step else frame.joining
        else:
            places, table, below = values[child.heads_start : child.heads_stop], root.after, n_items
            # With gaps, an item can be too far from one step and yet near enough to the next.
            candidates = every_candidate if root.has_gaps and is_new_step else frame.following
        continues = scratch.continues if joins or root.has_gaps else scratch.continues[:0]
        progress.work += len(places) * (1 + popcount(candidates))
        fruitful = push_common(
            places, continues, table, candidates, below, joins, min_count, scratch.tallies, values, child
        )
        if candidates & RARE and below > root.lookup.n_common:
            fruitful |= push_rare(
                places, root.rare, root.bounds, below, joins, min_count, scratch.tallies, values, child, progress
            )
        if joins:
            child.joining = fruitful
        else:
            child.following = fruitful


@view
def _in_steps(extensions: Array, step_starts: Array) -> Prefix:
    n_steps = 0
    for position in range(len(extensions)):
        step_starts[n_steps] = position
        n_steps += 1 - (extensions[position] & 1)
    step_starts[n_steps] = len(extensions)
    return Prefix(extensions, step_starts[: n_steps + 1])


@step
def _test(
    root: Root,
    goal: Goal,
    prefix: Prefix,
    frame: Frame,
    values: Array,
    scratch: Scratch,
    progress: Progress,
) -> int:
    """Whether a frame's prefix is of the goal's kind, and if not, whether a longer one can be."""
    heads, occurrences = values[frame.heads_start : frame.heads_stop], values[frame.start : frame.stop]
    if root.has_joins and always_joined(
        occurrences, prefix.extensions[prefix.step_starts[-2] :], root.steps, root.lookup
    ):
        return _PRUNE
    n_needed = len(heads) if goal.kind == CLOSED else goal.min_count
    has_longer = False
    for position in range(frame.next + ONE, frame.end, unsigned(2)):
        has_longer |= values[position] >= n_needed
    # The first turn decides on the prefix itself, and the second on its branch. One call keeps the code small.
    for turn in range(has_longer, 1 + (frame.next < frame.end)):
        by_head = turn == 1
        question = Question(prefix, heads, len(heads) if by_head else n_needed, by_head)
        if not has_insertion(
            question, root.steps, root.lookup, root.bounds, scratch.periods, scratch.tallies, progress
        ):
            return _PASS if by_head else _LIST
    return _PRUNE


@step
def _record(extensions: Array, count: int, weight: float, output: Batch, progress: Progress) -> None:
    row, runs = unsigned(progress.n_found), output.extensions
    start = unsigned(runs.offsets[row])
    for position in range(unsigned(len(extensions))):
        runs.codes[start + position] = extensions[position]
    runs.offsets[row + ONE], output.counts[row] = signed(start) + len(extensions), count
    progress.n_found += 1
    progress.n_listed += weight
    progress.n_items_listed += weight * len(extensions)


@step
def _keep_one_at_random(values: Array, frame: Frame, progress: Progress) -> None:
    """Leave a frame with one of its extensions, which stands for all, as in Knuth's estimate of a tree's size."""
    total = 0.0
    for position in range(frame.next + ONE, frame.end, unsigned(2)):
        total += float(values[position]) ** _WALK_POWER
    progress.random = (progress.random * GOLDEN_RATIO + unsigned(2)) | ONE
    left = total * float(progress.random >> unsigned(11)) / 2.0**53
    while True:
        share = float(values[frame.next + ONE]) ** _WALK_POWER
        left -= share
        if left < 0 or frame.next + unsigned(2) == frame.end:
            break
        frame.next += unsigned(2)
    frame.end = frame.next + unsigned(2)
    frame.weight *= total / share
