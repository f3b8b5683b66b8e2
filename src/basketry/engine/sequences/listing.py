"""Writing out what a search found, in item codes."""

import numpy as np

from basketry.engine.arrays.sets import Array, Sets, offsets_of
from basketry.engine.runtime.jit import ONE, kernel, unsigned
from basketry.engine.sequences.histories import StepLists
from basketry.engine.sequences.workspace import Batch


def write_out(batches: list[Batch], ranked: Array) -> tuple[StepLists, Array]:
    """The sequences of some batches, with the codes of each step ascending, and their counts. It empties the list."""
    sizes = [(len(batch.counts), len(batch.extensions.codes)) for batch in batches]
    n_sequences, n_elements = np.array(sizes, np.int64).reshape(-1, 2).sum(axis=0)
    # There is room for a step for each item. The pages that are not needed are never touched.
    steps = Sets(np.empty(n_elements + 1, np.int64), np.empty(n_elements, np.uint32))
    sequences, counts = StepLists(np.zeros(n_sequences + 1, np.int64), steps), np.empty(n_sequences, np.int64)
    steps.offsets[0] = 0
    ranked = np.require(ranked, np.uint32, ["C", "W"])
    batches.reverse()
    for first_row in offsets_of(np.array([size[0] for size in sizes], np.int64))[:-1]:
        _write_batch(batches.pop(), ranked, first_row, sequences, counts)
    return StepLists(sequences.offsets, Sets(steps.offsets[: sequences.offsets[-1] + 1], steps.codes)), counts


@kernel
def _write_batch(batch: Batch, ranked: Array, first_row: int, sequences: StepLists, counts: Array) -> None:
    extensions, steps = batch.extensions, sequences.steps
    n_steps = unsigned(sequences.offsets[first_row])
    written = unsigned(steps.offsets[n_steps])
    for row in range(unsigned(len(batch.counts))):
        for element in range(unsigned(extensions.offsets[row]), unsigned(extensions.offsets[row + ONE])):
            code, place = ranked[extensions.codes[element] >> ONE], written
            if extensions.codes[element] & ONE:
                while place > unsigned(steps.offsets[n_steps - ONE]) and steps.codes[place - ONE] > code:
                    steps.codes[place] = steps.codes[place - ONE]
                    place -= ONE
            else:
                n_steps += ONE
            written += ONE
            steps.codes[place], steps.offsets[n_steps] = code, written
        sequences.offsets[unsigned(first_row) + row + ONE] = n_steps
        counts[unsigned(first_row) + row] = batch.counts[row]
