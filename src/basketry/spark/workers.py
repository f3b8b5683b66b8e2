"""What runs in the executors: Arrow batches in, Arrow batches out."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry._util.arrow import arrow_lists, arrow_view
from basketry.data.basket_data import BasketData
from basketry.engine.arrays.recoding import NO_ITEM, recode
from basketry.engine.arrays.sets import Array, Sets
from basketry.engine.fpgrowth.root import ranks_of
from basketry.engine.fpgrowth.shards import Shard, cut_shards, mine_shard
from basketry.patterns.rule_index import RuleIndex

#: Part of a shard is one row of packed arrays, so the shuffle never handles a basket. `key` chooses its partition.
#: For sequences, `lengths` and `ranks` are those of the steps, and `weights` holds each history's number of steps.
SHARD_SCHEMA = "key int, group int, lengths binary, ranks binary, weights binary"
#: Baskets are cut this many elements at a time. More would merge more paths, at the cost of memory.
_ELEMENTS_PER_CUT = 1 << 21


def encode(lists: pa.Array, labels: pa.Array, new_codes: Array | None = None) -> Sets:
    """Lists of labels as sets of their positions in `labels`, or of `new_codes` there. Others are dropped."""
    found = pc.index_in(pc.list_flatten(lists), value_set=labels).fill_null(len(labels))
    runs = Sets.from_lengths(pc.list_value_length(lists).fill_null(0).to_numpy(), found.to_numpy())
    return recode(runs, np.append(np.arange(len(labels)) if new_codes is None else new_codes, NO_ITEM), len(labels))[0]


def decode(sets: Sets, labels: pa.Array, list_type: pa.DataType) -> pa.Array:
    return arrow_lists(sets.offsets, labels.take(arrow_view(sets.codes))).cast(list_type)


def shard_row(key_of: Array, group: int, arrays: Sequence[Array], dtypes: Sequence[np.dtype]) -> pa.RecordBatch:
    """Part of a group's shard, in SHARD_SCHEMA."""
    numbers = [pa.array([number], pa.int32()) for number in (key_of[group], group)]
    cells = [pa.array([array.astype(dtype).tobytes()]) for array, dtype in zip(arrays, dtypes, strict=True)]
    return pa.record_batch([*numbers, *cells], ["key", "group", "lengths", "ranks", "weights"])


def whole_shards(batches: Iterable[pa.RecordBatch], dtypes: Sequence[np.dtype]) -> Iterator[tuple[int, list[Array]]]:
    """From parts of shards, in order of group, to each group and its arrays."""
    parts = (part for batch in batches for part in zip(*batch.to_pydict().values(), strict=True))
    for group, own_parts in itertools.groupby(parts, lambda part: part[1]):
        _, _, *columns = zip(*own_parts, strict=True)
        arrays = [np.frombuffer(b"".join(cells), dtype) for cells, dtype in zip(columns, dtypes, strict=True)]
        del columns
        yield group, arrays


@dataclass(frozen=True)
class Miner:
    labels: pa.Array  # the frequent items, ascending
    ranked: Array  # their positions, commonest first
    group_of: Array  # by rank
    key_of: Array  # by group: a number that Spark hashes to that group's partition
    min_count: int
    max_len: int
    list_type: pa.DataType

    def cut(self, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        """From baskets to parts of shards."""
        rank_of = ranks_of(self.ranked, len(self.labels))
        for baskets in _gathered(encode(batch[0], self.labels, rank_of) for batch in batches):
            for group, (paths, weights) in cut_shards(baskets, self.group_of):
                arrays = (paths.lengths(), paths.codes, weights)
                yield shard_row(self.key_of, group, arrays, self._dtypes)

    def mine(self, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        """From the parts of shards, in order of group, to itemsets."""
        for group, (lengths, ranks, weights) in whole_shards(batches, self._dtypes):
            shard, owned = (
                Shard(Sets.from_lengths(lengths, ranks), weights.astype(np.int64)),
                np.flatnonzero(self.group_of == group),
            )
            for sets, counts in mine_shard(shard, owned, self.ranked, self.min_count, self.max_len):
                yield pa.record_batch(
                    [decode(sets, self.labels, self.list_type), arrow_view(counts)], ["items", "freq"]
                )

    @property
    def _dtypes(self) -> tuple[np.dtype, ...]:
        narrow = np.min_scalar_type(len(self.labels)).newbyteorder("<")
        return narrow, narrow, np.dtype("<u4")


def predict(rule_index: RuleIndex, labels: pa.Array, list_type: pa.DataType, carts: pa.Array) -> pa.Array:
    """For each cart, the consequents of the rules that apply and that it lacks, surest first."""
    sets = encode(carts, labels)
    baskets = BasketData(sets, np.ones(sets.size, np.int64), rule_index.catalogue)
    return decode(rule_index.suggest(baskets, len(labels) + 1), labels, list_type)


def _gathered(parts: Iterable[Sets]) -> Iterator[Sets]:
    waiting, n_elements = [], 0
    for part in parts:
        waiting.append(part)
        n_elements += len(part.codes) + part.size
        if n_elements >= _ELEMENTS_PER_CUT:
            yield Sets.concat(waiting)
            waiting, n_elements = [], 0
    if waiting:
        yield Sets.concat(waiting)
