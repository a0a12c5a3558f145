"""Copies argv[1] to argv[2]. The driver and the executor each use quote.py and suffix.txt, and the driver the library."""
import sys
from pathlib import Path

from pyspark import SparkContext


def append_suffix(text):
    return text + Path("suffix.txt").read_text().strip()


def decorate(text):
    import quote

    return append_suffix(quote.apply(text))


with SparkContext() as spark:
    spark.addPyFile("quote.py")
    spark.textFile(sys.argv[1], 1).map(decorate).saveAsTextFile(sys.argv[2])
    description = f"{spark.master} {spark.getConf().get('spark.submit.deployMode')} {spark.version}"
    assert decorate(description) == append_suffix(spark._jvm.Quote.apply(description))
    print(decorate(description))
