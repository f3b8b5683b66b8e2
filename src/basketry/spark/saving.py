"""Saving and loading. A saved model is a folder with `itemsets` and `items` in Parquet, and Spark's `metadata`."""

import posixpath
from typing import TYPE_CHECKING, Any

from pyspark.ml import util
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.utils import is_remote

from basketry.errors import InputError
from basketry.spark import exchange
from basketry.spark.frames import FrequentItems

if TYPE_CHECKING:
    from basketry.spark.estimator import FPGrowthModel

FORMAT_VERSION = 1
#: Loaded itemsets with up to this many items in all stay on the driver. They take some tens of megabytes at most.
_MOST_ELEMENTS_ON_DRIVER = 1_000_000


class _Writer(util.MLWriter):
    def save(self, path: str) -> None:
        """`MLWriter` deletes an old folder through the driver's JVM, which a client of Spark Connect does not have."""
        if is_remote():
            from pyspark.ml.connect.readwrite import RemoteMLWriter

            RemoteMLWriter.handleOverwrite(path, self.shouldOverwrite)
            self.saveImpl(path)
        else:
            super().save(path)


class EstimatorWriter(_Writer, util.DefaultParamsWriter):
    """Saves the parameters alone."""


class ModelWriter(_Writer):
    def __init__(self, model: "FPGrowthModel", items: FrequentItems) -> None:
        super().__init__()
        self._model, self._items = model, items

    def saveImpl(self, path: str) -> None:
        model, items = self._model, self._items
        model.freqItemsets.write.parquet(posixpath.join(path, "itemsets"))
        items.frame(self.sparkSession).write.parquet(posixpath.join(path, "items"))
        facts = {"format": FORMAT_VERSION, "numTrainingRecords": items.n_baskets, "minCount": items.min_count}
        util.DefaultParamsWriter.saveMetadata(model, path, _context(self.sparkSession), facts)


class ModelReader(util.MLReader["FPGrowthModel"]):
    def __init__(self, model_class: type["FPGrowthModel"]) -> None:
        super().__init__()
        self._model_class = model_class

    def load(self, path: str) -> "FPGrowthModel":
        metadata = util.DefaultParamsReader.loadMetadata(path, _context(self.sparkSession))
        if metadata.get("format") != FORMAT_VERSION:
            raise InputError(f"{path} was not saved by this FPGrowthModel, or comes from a newer Basketry.")
        itemsets, items = (self.sparkSession.read.parquet(posixpath.join(path, part)) for part in ("itemsets", "items"))
        frequent = FrequentItems.of(items, metadata["numTrainingRecords"], metadata["minCount"])
        model = self._model_class(_copied(itemsets), frequent)._resetUid(metadata["uid"])
        util.DefaultParamsReader.getAndSetParams(model, metadata)
        return model


def _copied(itemsets: DataFrame) -> DataFrame:
    """Saved itemsets as a frame that no longer reads their files.

    To overwrite, a pipeline deletes its whole folder before any stage is asked to save itself. A model that still read
    from that folder would be lost. A cache is not enough, since Spark fills it again from whatever the path then holds.
    """
    n_elements = itemsets.agg(F.sum(F.size("items"))).collect()[0][0] or 0
    if n_elements > _MOST_ELEMENTS_ON_DRIVER:
        return itemsets.localCheckpoint()
    return exchange.distribute(itemsets.sparkSession, exchange.collect(itemsets), itemsets.schema)


def _context(session: SparkSession) -> Any:
    """What Spark's functions for metadata take: the context, as 3.5 requires, except that Spark Connect has none."""
    return session if is_remote() else session.sparkContext
