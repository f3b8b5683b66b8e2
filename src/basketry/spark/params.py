"""The parameters that the estimator and its model share. All but `maxLen` are MLlib's."""

from typing import Any, Self

from pyspark.ml.param import Param, Params, TypeConverters
from pyspark.ml.param.shared import HasPredictionCol


def param(name: str, meaning: str, converter: Any) -> Param[Any]:
    return Param(Params._dummy(), name, meaning, typeConverter=converter)


class FPGrowthParams(HasPredictionCol):
    itemsCol = param("itemsCol", "The column of baskets, each an array of items.", TypeConverters.toString)
    minSupport = param("minSupport", "The least share of the baskets that holds an itemset.", TypeConverters.toFloat)
    minConfidence = param("minConfidence", "The least confidence of a rule.", TypeConverters.toFloat)
    numPartitions = param("numPartitions", "How many groups of items to mine apart.", TypeConverters.toInt)
    maxLen = param("maxLen", "The most items in an itemset. Unset, there is no limit.", TypeConverters.toInt)

    def __init__(self) -> None:
        super().__init__()
        self._setDefault(minSupport=0.3, minConfidence=0.8, itemsCol="items")

    def getItemsCol(self) -> str:
        """The name of the column of baskets."""
        return self.getOrDefault(self.itemsCol)

    def getMinSupport(self) -> float:
        """The least share of the baskets that holds an itemset."""
        return self.getOrDefault(self.minSupport)

    def getMinConfidence(self) -> float:
        """The least confidence of a rule."""
        return self.getOrDefault(self.minConfidence)

    def getNumPartitions(self) -> int | None:
        """How many groups of items are mined apart, or None if it is not set."""
        return self.getOrDefault(self.numPartitions) if self.isDefined(self.numPartitions) else None

    def getMaxLen(self) -> int | None:
        """The most items in an itemset, or None if it is not set."""
        return self.getOrDefault(self.maxLen) if self.isDefined(self.maxLen) else None

    def setItemsCol(self, value: str) -> Self:
        """Set the name of the column of baskets."""
        return self._set(itemsCol=value)

    def setMinConfidence(self, value: float) -> Self:
        """Set the least confidence of a rule."""
        return self._set(minConfidence=value)

    def setPredictionCol(self, value: str) -> Self:
        """Set the name of the column that `transform` adds."""
        return self._set(predictionCol=value)
