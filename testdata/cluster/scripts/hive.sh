# Hive's metastore and HiveServer2, which require Kerberos, and an Oozie server with the optional services for
# HCatalog, credentials and SLAs. Sourced by cluster.sh.

# link_hive_sharelib DIRECTORY links the sharelibs for Hive. An action uses hcatalog together with hive.
link_hive_sharelib() {
  local library
  mkdir -p "$1"/{oozie,hive,hive2,hcatalog}
  for library in oozie hive hive2; do ln -sf "$jars/share-$library"/* "$1/$library"; done
  ln -sf "$jars"/hcatalog/* "$jars"/oozie/oozie-sharelib-hcatalog-* "$1/hcatalog"
}

# start_hive PRINCIPAL KEYTAB KRB5CONF prints the addresses that a test needs, as name=value lines. Both JVMs log in as
# PRINCIPAL. Its first component must be $user, which is the only user whom HDFS and YARN permit to impersonate others.
start_hive() {
  local substitution="s|@PRINCIPAL@|$1|g; s|@KEYTAB@|$2|g; s|@KRB5CONF@|$3|g" kerberos=-Djava.security.krb5.conf=$3
  stop_jvm hive
  stop_jvm oozie-hive
  fetch_jars hcatalog
  sed "$substitution" "$here"/conf/{hadoop,kerberos-client}.conf | write_hadoop_conf kerberos-client
  sed "$substitution" "$here"/conf/{hadoop,kerberos-client,hive}.conf | write_hadoop_conf hive
  cp "$state"/conf/hive/{core,hive}-site.xml
  start_jvm hive HiveServers "$state/conf/hive:$jars/hadoop/*:$jars/share-hive2/*" "$kerberos"
  link_hive_sharelib "$state/oozie-hive/sharelib"
  start_oozie_server oozie-hive "${port}05" "$jars/oozie/*:$jars/hadoop/*:$jars/hcatalog/*:$jars/share-hive2/*" \
    "$kerberos" -Duser.timezone=UTC < <(sed "$substitution" "$here/conf/oozie-hive.conf")
  wait_for_jvms
  printf '%s=%s\n' oozie_url "http://127.0.0.1:${port}05/oozie" metastore "localhost:${port}83" \
    jdbc_url "jdbc:hive2://localhost:${port}10/default"
}
