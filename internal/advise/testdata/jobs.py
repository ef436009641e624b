"""Writes an event log under the first argument for each job named after it.

Each job has a SparkContext and a codec of its own, and all share one JVM.
"""

import os
import sys

from pyspark.sql import SparkSession
from pyspark.sql import functions as F


def rows(spark, count, key):
    text = F.sha2(F.col("id").cast("string"), 256)
    return spark.range(count, numPartitions=4).select(key.alias("key"), text.alias("text"))


def finish(frame):
    frame.write.format("noop").mode("overwrite").save()


def healthy(spark):
    finish(rows(spark, 400_000, F.col("id")).repartition("key").sortWithinPartitions("text"))


def skew(spark):
    key = F.when(F.col("id") % 20 > 0, 0).otherwise(F.col("id"))
    finish(rows(spark, 1_500_000, key).repartition(8, "key").sortWithinPartitions("text"))


def spill(spark):
    finish(rows(spark, 1_500_000, F.col("id")).repartition(2, "key").sortWithinPartitions("text"))


def small_files(spark):
    frame = spark.range(600, numPartitions=4).withColumn("day", F.col("id") % 30)
    frame.write.partitionBy("day").json(os.path.join(sys.argv[1], "table"))


def tiny(spark):
    finish(spark.range(40, numPartitions=40))


JOBS = {
    "healthy": (healthy, {"spark.eventLog.compress": "false"}),
    "skew": (skew, {"spark.eventLog.compression.codec": "lz4"}),
    "spill": (spill, {"spark.eventLog.compression.codec": "snappy", "spark.memory.fraction": "0.04"}),
    "small-files": (small_files, {"spark.eventLog.compression.codec": "lzf"}),
    "rolled": (tiny, {"spark.eventLog.compression.codec": "zstd", "spark.eventLog.rolling.enabled": "true"}),
}

for name in sys.argv[2:]:
    job, settings = JOBS[name]
    folder = os.path.join(sys.argv[1], name)
    os.makedirs(folder)
    builder = SparkSession.builder.appName(name).config(
        map={
            "spark.eventLog.enabled": "true",
            "spark.eventLog.compress": "true",
            "spark.eventLog.dir": folder,
            "spark.eventLog.rolling.enabled": "false",
            "spark.memory.fraction": "0.6",
            **settings,
        }
    )
    session = builder.getOrCreate()
    job(session)
    session.stop()
