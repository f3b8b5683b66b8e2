"""PrefixSpan on a Spark DataFrame. The driver sees only the frequent items and their counts."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark import keyword_only
from pyspark.ml.param import Params, TypeConverters
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import ArrayType, AtomicType, LongType, StringType, StructField, StructType

from basketry._util.arrow import arrow_lists, arrow_view
from basketry._util.validation import check_between, check_whole
from basketry.engine.arrays.sets import Array, Sets, offsets_of
from basketry.engine.fpgrowth.root import frequent_items, ranks_of
from basketry.engine.sequences.histories import StepLists
from basketry.engine.sequences.shards import cut_shards, mine_shard
from basketry.errors import InputError
from basketry.spark import exchange, frames, workers
from basketry.spark.params import param

_PACKED = [np.dtype("<u4")] * 3


class PrefixSpan(Params):
    """Frequent sequences in a Spark DataFrame, in place of `pyspark.ml.fpm.PrefixSpan`.

    It reads the sequences more than once, so cache them first. Null sequences, steps and items are dropped, and an item
    that a step lists twice counts once. Every executor needs Basketry installed.

    Args:
        minSupport: The least share of the rows that holds a sequence, from 0 to 1.
        maxPatternLength: The most items in a sequence, over all its steps.
        maxLocalProjDBSize: About the most items that one task should be sent. A lower number makes more tasks.
        sequenceCol: The column of sequences, each an array of steps, which are arrays of single values.

    Example:
        With a `SparkSession` named `spark`:

        >>> from basketry.spark import PrefixSpan
        >>> rows = spark.createDataFrame([([["tea", "jam"], ["scones"]],), ([["tea"], ["scones"]],)], ["sequence"])
        >>> sorted(map(tuple, PrefixSpan(minSupport=1).findFrequentSequentialPatterns(rows).collect()))
        [([['scones']], 2), ([['tea']], 2), ([['tea'], ['scones']], 2)]
    """

    minSupport = param("minSupport", "The least share of the rows that holds a sequence.", TypeConverters.toFloat)
    maxPatternLength = param("maxPatternLength", "The most items in a sequence.", TypeConverters.toInt)
    maxLocalProjDBSize = param("maxLocalProjDBSize", "About the most items that a task is sent.", TypeConverters.toInt)
    sequenceCol = param("sequenceCol", "The column of sequences, each an array of steps.", TypeConverters.toString)

    _input_kwargs: dict[str, Any]

    @keyword_only
    def __init__(
        self,
        *,
        minSupport: float = 0.1,
        maxPatternLength: int = 10,
        maxLocalProjDBSize: int = 32_000_000,
        sequenceCol: str = "sequence",
    ) -> None:
        super().__init__()
        self._setDefault(minSupport=0.1, maxPatternLength=10, maxLocalProjDBSize=32_000_000, sequenceCol="sequence")
        self.setParams(**self._input_kwargs)

    def setParams(self, **params: Any) -> Self:
        """Set any of the constructor's parameters by name. Like every setter, it returns this object."""
        return self._set(**params)

    def setMinSupport(self, value: float) -> Self:
        """Set the least share of the rows that holds a sequence."""
        return self._set(minSupport=value)

    def getMinSupport(self) -> float:
        """The least share of the rows that holds a sequence."""
        return self.getOrDefault(self.minSupport)

    def setMaxPatternLength(self, value: int) -> Self:
        """Set the most items in a sequence."""
        return self._set(maxPatternLength=value)

    def getMaxPatternLength(self) -> int:
        """The most items in a sequence."""
        return self.getOrDefault(self.maxPatternLength)

    def setMaxLocalProjDBSize(self, value: int) -> Self:
        """Set about the most items that one task should be sent."""
        return self._set(maxLocalProjDBSize=value)

    def getMaxLocalProjDBSize(self) -> int:
        """About the most items that one task should be sent."""
        return self.getOrDefault(self.maxLocalProjDBSize)

    def setSequenceCol(self, value: str) -> Self:
        """Set the name of the column of sequences."""
        return self._set(sequenceCol=value)

    def getSequenceCol(self) -> str:
        """The name of the column of sequences."""
        return self.getOrDefault(self.sequenceCol)

    def findFrequentSequentialPatterns(self, dataset: DataFrame) -> DataFrame:
        """Count the items now, and return the query that finds the sequences. Cache it before using it twice.

        Returns:
            A DataFrame with the columns `sequence` (an array of steps, each ascending) and `freq` (the rows with it).

        Raises:
            InputError: `sequenceCol` is missing, or does not hold arrays of arrays of single values.
            SettingError: A parameter is out of its range.
        """
        check_between("minSupport", self.getMinSupport(), 0, 1)
        check_whole("maxPatternLength", self.getMaxPatternLength())
        check_whole("maxLocalProjDBSize", self.getMaxLocalProjDBSize(), lowest=0)
        histories = _histories(dataset, self.getSequenceCol())
        flat = histories.select(F.flatten(F.array_compact("sequence")).alias("items"))
        n_rows, n_elements = flat.agg(F.count("*"), F.coalesce(F.sum(F.size("items")), F.lit(0))).collect()[0]
        items = frames.count_items(flat, self.getMinSupport(), n_rows)
        counts = items.table["freq"].to_numpy()
        ranked = frequent_items(counts, 1)
        n_groups, most_sent = frames.parallelism(histories), max(1, self.getMaxLocalProjDBSize())
        if n_elements > most_sent:  # For each item, a group is sent half of each history that has it, on average.
            n_groups = max(n_groups, math.ceil(int(counts.sum()) * n_elements / n_rows / 2 / most_sent))
        n_groups = max(1, min(n_groups, len(ranked)))
        list_type = histories.schema["sequence"].dataType
        miner = _Miner(
            items.labels,
            ranked,
            counts[ranked],
            frames.partition_keys(n_groups),
            items.min_count,
            self.getMaxPatternLength(),
            exchange.arrow_type(list_type),
        )
        schema = StructType([StructField("sequence", list_type, False), StructField("freq", LongType(), False)])
        return frames.mine_in_groups(histories, miner, schema)


def _histories(dataset: DataFrame, name: str) -> DataFrame:
    """The rows that are not null, in a column named `sequence`."""
    column, found = frames.named_column(dataset, name, "sequenceCol"), dataset.schema[name].dataType
    steps = found.elementType if isinstance(found, ArrayType) else None
    if not (
        isinstance(found, ArrayType) and isinstance(steps, ArrayType) and isinstance(steps.elementType, AtomicType)
    ):
        raise InputError(
            f'Column "{name}" must hold arrays of arrays of single values, not {found.simpleString()}. '
            "For one item a step, wrap each with transform(column, item -> array(item))."
        )
    if isinstance(steps.elementType, StringType):  # Items are told apart by their exact text, not by a collation.
        column = column.cast(ArrayType(ArrayType(StringType(), steps.containsNull), found.containsNull))
    return dataset.select(column.alias("sequence")).dropna()


@dataclass(frozen=True)
class _Miner:
    """What runs in the executors: Arrow batches in, Arrow batches out."""

    labels: pa.Array  # the frequent items, ascending
    ranked: Array  # their positions, commonest first
    counts: Array  # by rank
    key_of: Array  # by group: a number that Spark hashes to that group's partition
    min_count: int
    max_len: int
    list_type: pa.DataType

    def cut(self, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        """From histories to parts of shards."""
        rank_of = ranks_of(self.ranked, len(self.labels))
        for batch in batches:
            steps = workers.encode(pc.list_flatten(batch[0]), self.labels, rank_of)
            is_kept = steps.lengths() > 0
            offsets = offsets_of(is_kept)[offsets_of(pc.list_value_length(batch[0]).to_numpy())]
            histories = StepLists(offsets, Sets.from_lengths(steps.lengths()[is_kept], steps.codes))
            for group, shard in cut_shards(histories, len(self.key_of)):
                arrays = (shard.steps.lengths(), shard.steps.codes, shard.n_steps())
                yield workers.shard_row(self.key_of, group, arrays, _PACKED)

    def mine(self, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        """From the parts of shards, in order of group, to sequences."""
        for group, (lengths, ranks, n_steps) in workers.whole_shards(batches, _PACKED):
            shard = StepLists(offsets_of(n_steps), Sets.from_lengths(lengths, ranks))
            found = mine_shard(shard, group, len(self.key_of), self.ranked, self.counts, self.min_count, self.max_len)
            for (offsets, steps), counts in found:
                lists = arrow_lists(offsets, workers.decode(steps, self.labels, self.list_type.value_type))
                yield pa.record_batch([lists.cast(self.list_type), arrow_view(counts)], ["sequence", "freq"])
