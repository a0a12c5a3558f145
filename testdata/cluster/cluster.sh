#!/usr/bin/env bash
# A real HDFS, YARN and Oozie on loopback. See docs/test-cluster.md.
set -euo pipefail
shopt -s inherit_errexit

here=$(cd "$(dirname "$0")" && pwd)
cache=${HOWDAH_CLUSTER_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/howdah-cluster}
port=${HOWDAH_CLUSTER_PORTS:-180} # every port is this number followed by two digits
state=${HOWDAH_CLUSTER_STATE:-$cache/state-$port}
oozie_version=${HOWDAH_CLUSTER_OOZIE:-5.2.1}
jars=$cache/jars
user=$(id -un)

say() { echo "cluster: $*" >&2; }
die() { say "$*"; exit 1; }

for library in "$here"/scripts/*.sh; do source "$library"; done
select_oozie

print_exports() {
  printf 'export %s=%q\n' \
    HOWDAH_TEST_HDFS "hdfs://127.0.0.1:${port}20" \
    HOWDAH_TEST_WEBHDFS "http://127.0.0.1:${port}70" \
    HOWDAH_TEST_RESOURCE_MANAGER "127.0.0.1:${port}32" \
    HOWDAH_TEST_HADOOP_CONF "$state/conf/hadoop" \
    OOZIE_URL "http://127.0.0.1:$oozie_port/oozie" \
    HOWDAH_TEST_OOZIE_VERSION "$oozie_version" \
    HOWDAH_TEST_XSD "${HOWDAH_TEST_XSD:-$state/xsd}" \
    HOWDAH_TEST_MAIL "$state/mail" \
    HOWDAH_TEST_OOZIE_CLI "$state/bin/oozie"
}

start_cluster() {
  jdk=$(find_jdk8)
  if ! is_running hdfs || ! is_running "$oozie_name"; then
    fetch_base_jars
    fetch_jars "$oozie_name"
    prepare_java
    prepare_oozie_tools
    start_hdfs
    wait_for_jvms
    start_yarn hadoop "$jars/httpclient/*:$jars/hadoop/*" <"$here/conf/hadoop.conf"
    start_endpoints
    start_oozie
    wait_for_jvms
  fi
  print_exports
}

stop_cluster() {
  local file name
  # The other JVMs write to HDFS while they shut down.
  for file in "$state"/*.pid; do
    name=$(basename "$file" .pid)
    if [[ $name != hdfs ]]; then stop_jvm "$name" & fi
  done
  wait
  stop_jvm hdfs
  if [[ -f $state/loopback.jar ]]; then rm -rf "$state"; fi
}

# For the commands that add a server to a running cluster.
require_cluster() {
  is_running hdfs || die "the cluster is not up"
  jdk=$(find_jdk8)
}

case ${1:-} in
fetch) # downloads what `up` needs, and the jars of the given profiles or with `all` everything, and prints the directories
  jdk=$(find_jdk8)
  fetch_base_jars
  if [[ ${2:-} == all ]]; then
    fetch_jars kms hcatalog oozie-5.1.0 oozie-4.3.1
    fetch_spark
  else
    fetch_jars "${@:2}"
  fi
  printf '%s=%q\n' jdk "$jdk" jars "$jars"
  ;;
up) start_cluster ;;
down) stop_cluster ;;
spnego) require_cluster; start_spnego "$2" "$3" ;;
spark) require_cluster; start_spark ;;
hive) require_cluster; start_hive "$2" "$3" "$4" ;;
stop) for name in "${@:2}"; do stop_jvm "$name"; done ;;
with) # runs a command against the cluster, and stops the cluster or the Oozie server if it was not up before
  is_running "$oozie_name" || trap 'stop_jvm "$oozie_name"' EXIT
  is_running hdfs || trap stop_cluster EXIT
  variables=$(start_cluster)
  eval "$variables"
  "${@:2}"
  ;;
*) die "usage: cluster.sh fetch [all | PROFILE...] | up | down | spnego KEYTAB KRB5CONF | spark | hive PRINCIPAL KEYTAB KRB5CONF | stop NAME... | with COMMAND..." ;;
esac
