"""Runs the script that the first argument names, as `python SCRIPT ...` would."""

import os
import runpy
import sys

from pyspark.sql import SparkSession

# The driver is running already, and PySpark would refuse to connect to it if the script named a master too.
SparkSession.Builder._validate_startup_urls = lambda builder: builder._options.pop("spark.master", None)
del sys.argv[0]
sys.path[0] = os.path.dirname(sys.argv[0])
runpy.run_path(sys.argv[0], run_name="__main__")
