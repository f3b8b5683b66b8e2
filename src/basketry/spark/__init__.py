"""MLlib's `FPGrowth` and `PrefixSpan`, with Basketry's engine in the executors."""

from importlib.util import find_spec

if find_spec("pyspark") is None:
    raise ModuleNotFoundError(
        'basketry.spark needs PySpark 3.5 or later, and Java 17. In Basketry\'s folder, run: pip install ".[spark]"',
        name="pyspark",
    )

from basketry.spark.estimator import FPGrowth, FPGrowthModel
from basketry.spark.prefixspan import PrefixSpan

__all__ = ["FPGrowth", "FPGrowthModel", "PrefixSpan"]
