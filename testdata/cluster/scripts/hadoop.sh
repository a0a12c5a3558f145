# HDFS and YARN. Sourced by cluster.sh.

# write_hadoop_conf NAME writes the settings on standard input as each site file of $state/conf/NAME.
write_hadoop_conf() {
  local directory=$state/conf/$1
  mkdir -p "$directory"
  print_configuration | tee "$directory"/{core,hdfs,yarn}-site.xml >"$directory/mapred-site.xml"
  cp "$here/conf/log4j.properties" "$directory"
}

start_hdfs() {
  is_running hdfs && return
  write_hadoop_conf hdfs <"$here/conf/hdfs.conf"
  start_jvm hdfs Hdfs "$state/conf/hdfs:$jars/hdfs/*"
}

# start_yarn NAME CLASSPATH starts the JVMs NAME-resourcemanager, NAME-nodemanager and NAME-historyserver, with the
# settings on standard input. They cannot share a JVM: Guice serves the REST API of only one web application in it.
start_yarn() {
  local daemon
  is_running "$1-resourcemanager" || write_hadoop_conf "$1"
  # The NodeManager ends a container with `kill -15 -GROUP`, which the kill program of procps misreads.
  write_script "$state/bin/kill" "bash -c 'kill \"\$1\" -- \"\$2\"' kill"
  for daemon in resourcemanager nodemanager historyserver; do
    start_jvm "$1-$daemon" Yarn "$state/conf/$1:$2" -Ddaemon="$daemon"
  done
}
