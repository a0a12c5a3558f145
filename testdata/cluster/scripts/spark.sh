# Spark 3.5, which needs Hadoop 3's client: a second YARN, and an Oozie server for it. Sourced by cluster.sh.

spark_home=$cache/spark-3.5.5
python_home=$cache/python-3.11

fetch_spark() {
  # The package contains the jars of Spark's binary distribution. Its dependencies are for DataFrames in pandas.
  fetch_conda_package "$spark_home" pyspark=3.5.5 --no-deps
  fetch_conda_package "$python_home" python=3.11
  fetch_jars yarn3
}

# link_spark_sharelib DIRECTORY links Spark's jars, PySpark's archives and Oozie's launcher for Spark.
link_spark_sharelib() {
  mkdir -p "$1"
  ln -sf "$spark_home"/pyspark/{jars/*,python/lib/*.zip} "$jars"/share-spark/oozie-sharelib-spark-*.jar "$1"
  # These are large, and only for modules that the tests do not use.
  rm "$1"/{rocksdb,hive-,spark-hive,datanucleus,derby,kubernetes,spark-kubernetes,mesos,spark-mesos}* \
    "$1"/{spark-mllib,breeze,spire,scala-compiler,spark-repl}*
}

# Prints the addresses and paths that a test needs, as name=value lines.
start_spark() {
  local sharelib=$state/spark/sharelib extension
  fetch_spark
  start_yarn hadoop3 "$jars/yarn3/*" < <(cat "$here"/conf/{hadoop,hadoop3}.conf)
  if ! is_running spark; then
    mkdir -p "$sharelib/oozie"
    # Without Oozie's commons-lang3 3.3, which Spark 3 cannot run with. Spark has a newer one.
    ln -sf "$jars"/share-oozie/oozie-sharelib-* "$sharelib/oozie"
    link_spark_sharelib "$sharelib/spark"
    link_spark_sharelib "$sharelib/spark3"
    extension=$(compile_class Spark3ActionExecutor "$jars/oozie/*:$jars/hadoop/*")
    cp "$here/conf/spark3-action-1.0.xsd" "$extension"
    start_oozie_server spark "${port}04" "$extension:$jars/oozie/*" <"$here/conf/spark.conf"
  fi
  wait_for_jvms
  printf '%s=%s\n' oozie_url "http://127.0.0.1:${port}04/oozie" resource_manager "127.0.0.1:${port}52" \
    hadoop_conf "$state/conf/hadoop3" python "$python_home/bin/python" jdk "$jdk" spark_jars "$spark_home/pyspark/jars"
}
