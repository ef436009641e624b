"""Lets a PySpark job that asks for master("yarn") run on the local master."""
import os

# Only the driver sees the variable, not the workers or programs that it starts.
if "PYSPARK_GATEWAY_PORT" in os.environ and os.environ.pop("DPFLOW_LOCAL_DRIVER", None):
    from pyspark.conf import SparkConf

    _set = SparkConf.set

    def _set_unless_yarn(self, key, value):
        if key == "spark.master" and str(value).startswith("yarn"):
            return self
        return _set(self, key, value)

    SparkConf.set = _set_unless_yarn
