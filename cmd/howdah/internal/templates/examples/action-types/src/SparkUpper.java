package org.example;

import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;

/** Copies the text in args[0] to args[1] in capitals, with the setting spark.example.prefix before each line. */
public final class SparkUpper {
  public static void main(String[] args) {
    SparkConf conf = new SparkConf();
    String prefix = conf.get("spark.example.prefix");
    try (JavaSparkContext spark = new JavaSparkContext(conf)) {
      spark.textFile(args[0], 1).map(line -> prefix + line.toUpperCase()).saveAsTextFile(args[1]);
    }
  }
}
