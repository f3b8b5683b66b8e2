"""From order lines in Parquet to rules in Parquet, on Spark.

spark-submit examples/spark_rules.py LINES.parquet RULES.parquet --basket order_id --item sku --min-support 0.001
"""

import argparse

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from basketry.spark import FPGrowth

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("lines")
parser.add_argument("rules")
parser.add_argument("--basket", default="order_id")
parser.add_argument("--item", default="sku")
parser.add_argument("--quantity", help="lines with zero or less in this column are left out")
parser.add_argument("--min-support", type=float, default=0.001)
parser.add_argument("--min-confidence", type=float, default=0.2)
options = parser.parse_args()

spark = SparkSession.builder.appName("basketry rules").getOrCreate()
lines = spark.read.parquet(options.lines).dropna(subset=[options.basket, options.item])
if options.quantity:
    lines = lines.where(F.coalesce(F.col(options.quantity) > 0, F.lit(True)))
baskets = lines.groupBy(options.basket).agg(F.collect_set(options.item).alias("items")).select("items").cache()

model = FPGrowth(minSupport=options.min_support, minConfidence=options.min_confidence).fit(baskets)
model.freqItemsets.cache()  # The rules join it to itself.
model.associationRules.write.parquet(options.rules)
spark.stop()
