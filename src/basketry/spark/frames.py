"""The steps of parallel FP-Growth as DataFrame queries. The driver sees only the frequent items and their counts."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import ArrayType, AtomicType, DataType, LongType, StringType, StructField, StructType

from basketry._util.display import listed
from basketry.engine.arrays.sets import Array
from basketry.engine.fpgrowth import shards
from basketry.engine.fpgrowth.root import frequent_items
from basketry.errors import InputError
from basketry.mining.thresholds import count_for_support
from basketry.patterns.measures import MEASURES, Counts
from basketry.reading.parse.columns import unchunked
from basketry.spark import exchange
from basketry.spark.workers import SHARD_SCHEMA, Miner


class FrequentItems(NamedTuple):
    table: pa.Table  # `item`, ascending, and `freq`
    item_type: DataType
    n_baskets: int
    min_count: int

    @classmethod
    def of(cls, frame: DataFrame, n_baskets: int, min_count: int) -> "FrequentItems":
        return cls(exchange.collect(frame).sort_by("item"), frame.schema["item"].dataType, n_baskets, min_count)

    def frame(self, session: SparkSession) -> DataFrame:
        return exchange.distribute(session, self.table, StructType().add("item", self.item_type).add("freq", "long"))

    @property
    def labels(self) -> pa.Array:
        return unchunked(self.table["item"])


def named_column(dataset: DataFrame, name: str, setting: str) -> Column:
    """The column that a parameter names."""
    if not isinstance(dataset, DataFrame):
        raise InputError(f"This estimator takes a Spark DataFrame, not one of {type(dataset).__module__}.")
    if name not in dataset.columns:
        raise InputError(
            f'No column "{name}" in the DataFrame (given as {setting}). Its columns: {listed(dataset.columns)}.'
        )
    return dataset[_quoted(name)]


def _quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def items_column(dataset: DataFrame, name: str, item_type: DataType | None = None) -> Column:
    """The column of baskets. If `item_type` is given, items are cast to it, and become null where they do not fit."""
    column, found = named_column(dataset, name, "itemsCol"), dataset.schema[name].dataType
    if not (isinstance(found, ArrayType) and isinstance(found.elementType, AtomicType)):
        raise InputError(
            f'Column "{name}" must hold arrays of single values, not {found.simpleString()}. '
            "Make baskets of order lines with groupBy and collect_set."
        )
    if item_type is not None and item_type.simpleString() != found.elementType.simpleString():
        # SQL has `try_cast` in Spark 3.5, where `Column` does not.
        column = F.expr(f"transform({_quoted(name)}, item -> try_cast(item AS {item_type.simpleString()}))")
    if isinstance(item_type or found.elementType, StringType):
        # Items are told apart by their exact text, as in MLlib, so Spark must not group or join them by a collation.
        column = column.cast(ArrayType(StringType(), found.containsNull or item_type is not None))
    return column


def count_items(baskets: DataFrame, min_support: float, n_baskets: int | None = None) -> FrequentItems:
    if n_baskets is None:
        n_baskets = baskets.count()
    min_count = count_for_support(min_support, n_baskets)
    counts = (
        baskets.select(F.explode(F.array_distinct("items")).alias("item"))
        .groupBy("item")
        .agg(F.count("*").alias("freq"))
    )
    frequent = counts.where(F.col("item").isNotNull() & (F.col("freq") >= min_count))
    return FrequentItems.of(frequent, n_baskets, min_count)


def plan(baskets: DataFrame, items: FrequentItems, max_len: int, n_groups: int | None) -> Miner:
    counts = items.table["freq"].to_numpy()
    ranked = frequent_items(counts, 1)
    work = shards.estimate_work(counts[ranked], items.n_baskets)
    n_groups = n_groups or max(parallelism(baskets), shards.groups_needed(work))
    n_groups = max(1, min(n_groups, len(ranked)))
    list_type = exchange.arrow_type(baskets.schema["items"].dataType)
    group_of = shards.balance(work, n_groups)
    return Miner(items.labels, ranked, group_of, partition_keys(n_groups), items.min_count, max_len, list_type)


def partition_keys(n_partitions: int) -> Array:
    """For each partition, an int32 that `repartition` sends there.

    Hashing the groups' own numbers would leave a third of the partitions empty, and give others several groups. Only
    the balance depends on these keys, never the result.
    """
    keys = np.arange(32 * n_partitions, dtype=np.uint32)  # A partition is missed once in e**32 times.
    partitions, first = np.unique(_spark_hash(keys).astype(np.int64) % n_partitions, return_index=True)
    key_of = np.zeros(n_partitions, np.int32)
    key_of[partitions] = first
    return key_of


def _spark_hash(keys: Array) -> Array:
    """Spark's `hash` of 32-bit integers: MurmurHash3 with the seed 42. Bucketed tables rely on it never changing."""

    def rotated(words: Array, n_bits: int) -> Array:
        return words << n_bits | words >> (32 - n_bits)

    mixed = (rotated(rotated(keys * 0xCC9E2D51, 15) * 0x1B873593 ^ 42, 13) * 5 + 0xE6546B64) ^ keys.itemsize
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1)):
        mixed = (mixed ^ mixed >> shift) * factor
    return mixed.view(np.int32)


def mine(baskets: DataFrame, miner: Miner) -> DataFrame:
    schema = StructType(
        [StructField("items", baskets.schema["items"].dataType, False), StructField("freq", LongType(), False)]
    )
    return mine_in_groups(baskets, miner, schema)


def mine_in_groups(rows: DataFrame, miner: Any, schema: StructType) -> DataFrame:
    """Have a miner cut the rows into shards, send each group's to a partition of its own, and mine them there."""
    parts = rows.mapInArrow(miner.cut, SHARD_SCHEMA)
    by_group = parts.repartition(len(miner.key_of), "key").sortWithinPartitions("group")
    return by_group.mapInArrow(miner.mine, schema)


def rules(itemsets: DataFrame, items: FrequentItems, min_confidence: float, *, lift: bool = True) -> DataFrame:
    """Join each itemset, less one item, to that subset. Items are ascending in every itemset, so arrays match.

    Without `lift`, that column is left out, and so is the join that finds the count of each consequent.
    """
    places = itemsets.where(F.size("items") > 1).select("items", F.col("freq").alias("both"), F.posexplode("items"))
    split = places.select(
        F.expr("array_remove(items, col)").alias("subset"),
        F.slice("items", F.col("pos") + 1, 1).alias("consequent"),
        F.col("col").alias("item"),
        "both",
    )
    joined = split.join(itemsets.toDF("antecedent", "freq"), F.col("subset") == F.col("antecedent"))
    if lift:
        joined = joined.join(F.broadcast(items.frame(itemsets.sparkSession).toDF("item", "item_freq")), "item")
    counts = Counts(F.col("both"), F.col("freq"), F.col("item_freq"), float(max(1, items.n_baskets)))
    figures = {name: MEASURES[name](counts) for name in ("confidence", "lift", "support") if lift or name != "lift"}
    # A literal to fall back on, though never needed, makes a column non-nullable, as these two are in MLlib.
    figures |= {name: F.coalesce(figures[name], F.lit(0.0)) for name in ("confidence", "support")}
    table = joined.withColumns(figures).select("antecedent", "consequent", *figures)
    return table.where(F.col("confidence") >= min_confidence)


def parallelism(dataset: DataFrame) -> int:
    """The cluster's cores, which is how many partitions a range has."""
    last = dataset.sparkSession.range(1 << 14).select(F.spark_partition_id().alias("partition")).tail(1)
    return last[0]["partition"] + 1
