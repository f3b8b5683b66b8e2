"""Sets as SciPy's sparse matrices, and back. SciPy is slow to import, so that waits until it is needed."""

from typing import Any

import numpy as np

from basketry.engine.arrays.sets import Array, Sets


def as_matrix(sets: Sets, n_codes: int, dtype: type = np.float32) -> Any:
    """A CSR matrix of 0 and 1, with a row for each set."""
    from scipy import sparse

    return sparse.csr_matrix((np.ones(len(sets.codes), dtype), sets.codes, sets.offsets), (sets.size, n_codes))


def as_sets(matrix: Any) -> Sets:
    """Where a CSR matrix has entries in each row, or a CSC matrix in each column."""
    return Sets.from_lengths(np.diff(matrix.indptr), matrix.indices)


def sums_by(groups: Array, weights: Array) -> Any:
    """The CSR matrix that adds up weighted rows by group. Groups are numbers from 0."""
    from scipy import sparse

    shape = (int(groups.max(initial=-1)) + 1, len(groups))
    return sparse.csr_matrix((weights, (groups, np.arange(len(groups)))), shape)
