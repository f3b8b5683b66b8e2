"""Sorting rows by numbers, and by the labels of sets."""

import functools

import numpy as np
import pyarrow as pa

from basketry._util.arrow import arrow_view
from basketry.engine.arrays.sets import Array, Sets, stable_order
from basketry.engine.runtime.threads import in_threads

_QUICK_SORT = 1 << 18


def order_by(*keys: Array) -> Array:
    """Ascending by the first key, then the next. Integer keys are below 2**32. Thrice as quick as `np.lexsort`."""
    order = np.arange(len(keys[0]))
    for key in reversed(keys):
        ranks = np.unique(key, return_inverse=True)[1] if key.dtype.kind == "f" else key
        order = order[stable_order(ranks[order])]
    return order


def sort_order(values: Array | list[Array], tie_breaks: list[Sets]) -> Array:
    """Ascending by values, then by sets. Codes ascend with labels, so big-endian bytes sort as labels do."""
    import pyarrow.compute as pc

    columns = [arrow_view(key) for key in (values if isinstance(values, list) else [values])]
    for sets in tie_breaks:
        width = np.min_scalar_type(sets.codes.max(initial=0)).itemsize
        buffers = [None, pa.py_buffer(sets.offsets * width), pa.py_buffer(sets.codes.astype(f">u{width}"))]
        columns.append(pa.Array.from_buffers(pa.large_binary(), sets.size, buffers))
    keys = pa.record_batch(columns, names=[str(number) for number in range(len(columns))])
    sort = functools.partial(pc.sort_indices, sort_keys=[(name, "ascending") for name in keys.schema.names])
    # A long sort goes to another thread, so that Ctrl-C need not wait for it.
    (order,) = in_threads(sort, [keys], 1, slow=len(keys) > _QUICK_SORT)
    return np.frombuffer(order.buffers()[1], np.int64, len(order))


def ranks_within(groups: Array) -> Array:
    """For each row, how many earlier rows are of its group. Groups are whole numbers below 2**32."""
    order, ranks = stable_order(groups), np.empty(len(groups), np.int64)
    ranks[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return ranks
