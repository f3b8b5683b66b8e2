"""The `pyspark.ml` estimator and its model."""

from typing import Any, Self

import numpy as np
import polars as pl
from pyspark import keyword_only
from pyspark.ml import Estimator, Model, util
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import ArrayType

from basketry._util.resources import memory_limit
from basketry._util.validation import check_between, check_whole
from basketry.data.catalogue import Catalogue
from basketry.engine.arrays.lattice import distinct_sets
from basketry.engine.fpgrowth.workspace import NO_LIMIT
from basketry.errors import SettingError, TooManyResults
from basketry.mining.search import listing_bytes
from basketry.patterns.itemset_table import ItemsetTable
from basketry.patterns.metadata import MiningMetadata, SearchSettings
from basketry.patterns.rule_index import RuleIndex
from basketry.reading.parse.columns import unchunked
from basketry.results.itemsets import Itemsets
from basketry.spark import exchange, frames, saving, workers
from basketry.spark.params import FPGrowthParams


class FPGrowth(Estimator["FPGrowthModel"], FPGrowthParams, util.DefaultParamsReadable, util.DefaultParamsWritable):
    """Parallel FP-Growth on a Spark DataFrame, in place of `pyspark.ml.fpm.FPGrowth`.

    `fit(dataset)` counts the items and returns an `FPGrowthModel`. It reads the baskets more than once, so cache them
    first. Null baskets and null items are dropped, and an item that is listed twice counts once. Every executor needs
    Basketry installed.

    Args:
        minSupport: The least share of the baskets that holds an itemset, from 0 to 1.
        minConfidence: The least confidence of a rule, from 0 to 1. It can be changed on the model without a new fit.
        itemsCol: The column of baskets, each an array of single values such as strings or integers.
        predictionCol: The column that the model's `transform` adds.
        numPartitions: How many groups of items are mined apart. The default is the cluster's cores, or more where a
            group would take over a gigabyte.
        maxLen: The most items in an itemset. There is no limit by default. MLlib lacks this parameter.

    Raises:
        InputError: From `fit`, if `itemsCol` is missing or does not hold arrays of single values.
        SettingError: From `fit`, if a parameter is out of its range.

    Example:
        With a `SparkSession` named `spark`:

        >>> from basketry.spark import FPGrowth
        >>> baskets = spark.createDataFrame([(["tea", "jam"],), (["tea", "jam", "bread"],), (["tea"],)], ["items"])
        >>> model = FPGrowth(minSupport=0.5).fit(baskets)
        >>> sorted(map(tuple, model.freqItemsets.collect()))
        [(['jam'], 2), (['jam', 'tea'], 2), (['tea'], 3)]
    """

    _input_kwargs: dict[str, Any]

    @keyword_only
    def __init__(
        self,
        *,
        minSupport: float = 0.3,
        minConfidence: float = 0.8,
        itemsCol: str = "items",
        predictionCol: str = "prediction",
        numPartitions: int | None = None,
        maxLen: int | None = None,
    ) -> None:
        super().__init__()
        self.setParams(**self._input_kwargs)

    def setParams(self, **params: Any) -> Self:
        """Set any of the constructor's parameters by name. Like every setter, it returns this object."""
        return self._set(**params)

    def setMinSupport(self, value: float) -> Self:
        """Set the least share of the baskets that holds an itemset."""
        return self._set(minSupport=value)

    def setNumPartitions(self, value: int) -> Self:
        """Set how many groups of items are mined apart."""
        return self._set(numPartitions=value)

    def setMaxLen(self, value: int) -> Self:
        """Set the most items in an itemset."""
        return self._set(maxLen=value)

    def _fit(self, dataset: DataFrame) -> "FPGrowthModel":
        for name in ("minSupport", "minConfidence"):
            check_between(name, self.getOrDefault(name), 0, 1)
        check_whole("numPartitions", self.getNumPartitions())
        check_whole("maxLen", self.getMaxLen())
        baskets = dataset.select(frames.items_column(dataset, self.getItemsCol()).alias("items")).dropna()
        items = frames.count_items(baskets, self.getMinSupport())
        miner = frames.plan(baskets, items, self.getMaxLen() or NO_LIMIT, self.getNumPartitions())
        # Parameters belong to a uid. Sharing it, as MLlib does, lets `transform` take the estimator's parameters.
        return self._copyValues(FPGrowthModel(frames.mine(baskets, miner), items)._resetUid(self.uid))

    def write(self) -> util.MLWriter:
        """A writer of the parameters, as in `estimator.write().overwrite().save(path)`."""
        return saving.EstimatorWriter(self)


class FPGrowthModel(Model, FPGrowthParams, util.MLReadable["FPGrowthModel"], util.MLWritable):
    """The frequent itemsets that `FPGrowth.fit` finds, and their rules.

    As in MLlib, they are computed each time that they are used. Call `freqItemsets.cache()` before using them twice,
    or before asking for rules.

    `transform(dataset)` adds the column `predictionCol`. For each basket in `itemsCol`, it lists the consequents of
    the rules that apply, surest first, without the items that the basket has.

    `save(path)` writes a folder that `FPGrowthModel.load(path)` opens. A loaded model no longer reads that folder, so
    it can be saved over it.

    Attributes:
        freqItemsets: A DataFrame with the columns `items` (an array, ascending) and `freq` (the baskets that hold it).

    Raises:
        InputError: From `transform`, if `itemsCol` is missing or does not hold arrays of single values. From `load`,
            if the folder holds another kind of model.
        SettingError: From `transform`, if `predictionCol` exists already or `minConfidence` is out of its range.

    Example:
        With a `SparkSession` named `spark`:

        >>> from basketry.spark import FPGrowth
        >>> baskets = spark.createDataFrame([(["tea", "jam"],), (["tea", "jam", "bread"],), (["tea"],)], ["items"])
        >>> model = FPGrowth(minSupport=0.5, minConfidence=0.9).fit(baskets)
        >>> model.transform(spark.createDataFrame([(["jam"],)], ["items"])).collect()
        [Row(items=['jam'], prediction=['tea'])]
    """

    def __init__(self, freqItemsets: DataFrame, items: frames.FrequentItems) -> None:
        super().__init__()
        self.freqItemsets = freqItemsets
        self._items = items

    @property
    def associationRules(self) -> DataFrame:
        """The rules with one consequent and at least `minConfidence`.

        Returns:
            A DataFrame with the columns `antecedent` (an array), `consequent` (an array of one item), `confidence`,
            `lift` and `support`.

        Raises:
            SettingError: `minConfidence` is not from 0 to 1.

        Example:
            >>> from basketry.spark import FPGrowth
            >>> baskets = spark.createDataFrame([(["tea", "jam"],), (["tea"],)], ["items"])
            >>> FPGrowth().fit(baskets).associationRules.collect()
            [Row(antecedent=['jam'], consequent=['tea'], confidence=1.0, lift=1.0, support=0.5)]
        """
        return self._rules(lift=True)

    def toItemsets(self, max_memory: int | str | None = None) -> Itemsets:
        """Bring the itemsets to the driver, for the rest of Basketry to use.

        Args:
            max_memory: The most that they may take, in bytes or as a text such as "2 GB". The default is 4 GB, or half
                the driver's memory if that is less.

        Returns:
            `Itemsets`, commonest first, which `basketry.mine_rules` takes.

        Raises:
            TooManyResults: They would take more than `max_memory`.

        Example:
            >>> from basketry.spark import FPGrowth
            >>> baskets = spark.createDataFrame([(["tea", "jam"],), (["tea"],)], ["items"])
            >>> FPGrowth().fit(baskets).toItemsets().to_polars()["count"].to_list()
            [2, 1, 1]
        """
        n_sets, n_items = self.freqItemsets.agg(F.count("*"), F.sum(F.size("items"))).collect()[0]
        if listing_bytes(n_sets, n_items or 0) > memory_limit(max_memory):
            raise TooManyResults(
                f"These {n_sets:,} itemsets pass max_memory. Raise minSupport, or write freqItemsets out."
            )
        table, items = exchange.collect(self.freqItemsets), self._items
        sets, counts = workers.encode(unchunked(table["items"]), items.labels), table["freq"].to_numpy().copy()
        settings = SearchSettings(max_len=self.getMaxLen())
        metadata = MiningMetadata(
            self._catalogue(), items.table["freq"].to_numpy().copy(), items.n_baskets, items.min_count, settings
        )
        return Itemsets(ItemsetTable(sets=sets, counts=counts, metadata=metadata)).top(None)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        """The rules go to every executor, as in MLlib; the baskets stay where they are."""
        carts, labels = frames.items_column(dataset, self.getItemsCol(), self._items.item_type), self._items.labels
        if self.getPredictionCol() in dataset.columns:
            raise SettingError(
                f'The DataFrame has a column "{self.getPredictionCol()}" already. Set another predictionCol.'
            )
        rules = exchange.collect(self._rules(lift=False).select("antecedent", "consequent", "confidence"))
        antecedents, consequents = (workers.encode(unchunked(column), labels) for column in rules.columns[:2])
        rule_index = RuleIndex(
            self._catalogue(), *distinct_sets(antecedents), consequents, np.asarray(rules["confidence"]), n_threads=1
        )
        learnt = self.freqItemsets.schema["items"].dataType
        assert isinstance(learnt, ArrayType)
        list_type = exchange.arrow_type(learnt)
        column = exchange.map_lists(lambda batch: workers.predict(rule_index, labels, list_type, batch), carts, learnt)
        return dataset.withColumn(self.getPredictionCol(), column)

    def write(self) -> util.MLWriter:
        """A writer of the itemsets and parameters, as in `model.write().overwrite().save(path)`."""
        return saving.ModelWriter(self, self._items)

    @classmethod
    def read(cls) -> util.MLReader["FPGrowthModel"]:
        """A reader of saved models. `FPGrowthModel.load(path)` is short for `FPGrowthModel.read().load(path)`."""
        return saving.ModelReader(cls)

    def _rules(self, *, lift: bool) -> DataFrame:
        check_between("minConfidence", self.getMinConfidence(), 0, 1)
        return frames.rules(self.freqItemsets, self._items, self.getMinConfidence(), lift=lift)

    def _catalogue(self) -> Catalogue:
        labels = pl.Series(self._items.labels)
        return Catalogue(labels, labels)
