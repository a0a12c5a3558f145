# Oozie servers and their sharelibs. Sourced by cluster.sh.

# Sets oozie_port, and oozie_name, which names the JVM and the profile in pom.xml, from oozie_version.
select_oozie() {
  case $oozie_version in
  5.2.1) oozie_name=oozie oozie_port=${port}00 ;;
  5.1.0) oozie_name=oozie-5.1.0 oozie_port=${port}02 ;;
  4.3.1) oozie_name=oozie-4.3.1 oozie_port=${port}03 ;;
  *) die "HOWDAH_CLUSTER_OOZIE is $oozie_version; expected 5.2.1, 5.1.0 or 4.3.1" ;;
  esac
}

# Writes Oozie's command line, and extracts the schemas from its client jar.
prepare_oozie_tools() {
  write_script "$state/bin/oozie" "'$state/jdk/bin/java' -cp '$jars/oozie/*:$jars/hadoop/*' org.apache.oozie.cli.OozieCLI"
  [[ -d $state/xsd ]] && return
  local client=("$jars"/oozie/oozie-client-*.jar)
  mkdir "$state/xsd"
  (cd "$state/xsd" && "$jdk/bin/jar" tf "${client[0]}" | grep '\.xsd$' | xargs "$jdk/bin/jar" xf "${client[0]}")
}

# start_oozie_server NAME PORT CLASSPATH JVM-OPTION... starts a server with conf/oozie.conf and then the settings on
# standard input. If $state/NAME/sharelib exists, the server uploads it as /share/NAME and uses it.
start_oozie_server() {
  local name=$1 http_port=$2 classpath=$3 home=$state/$1
  shift 3
  mkdir -p "$home/conf/action-conf"
  cat "$here/conf/oozie.conf" - | sed "s|@HTTP_PORT@|$http_port|g; s|@NAME@|$name|g" |
    print_configuration >"$home/conf/oozie-site.xml"
  cp "$here/conf/oozie-log4j.properties" "$home/conf"
  start_jvm "$name" Oozie "$state/conf/hadoop:$classpath:$jars/hadoop/*" \
    -Doozie.http.port="$http_port" -Doozie.home.dir="$home" -Doozie.data.dir="$home/data" -Doozie.log.dir="$home/logs" "$@"
}

# Links each engine's jars into the selected server's sharelib, with that version's launcher for the engine.
# An engine is omitted if the version has no launcher for it.
link_sharelib() {
  local library directory launcher
  for library in $(list_sharelibs); do
    directory=$state/$oozie_name/sharelib/$library
    launcher=oozie-sharelib-${library#mapreduce-}-$oozie_version.jar
    [[ -f $jars/share-$library/$launcher || -f $jars/$oozie_name/$launcher ]] || continue
    mkdir -p "$directory"
    ln -sf "$jars/share-$library"/* "$directory"
    if [[ ! -f $directory/$launcher ]]; then
      rm "$directory"/oozie-sharelib-*
      ln -s "$jars/$oozie_name/$launcher" "$directory"
    fi
  done
  if [[ $oozie_version == 4.* ]]; then
    ln -s "$jars/$oozie_name"/oozie-hadoop-utils-* "$state/$oozie_name/sharelib/oozie"
  fi
}

start_oozie() {
  is_running "$oozie_name" && return
  rm -rf "${state:?}/$oozie_name"
  link_sharelib
  start_oozie_server "$oozie_name" "$oozie_port" "$jars/$oozie_name/*" </dev/null
}

# start_spnego KEYTAB KRB5CONF starts a server, with the selected server's sharelib, that requires Kerberos as HTTP/localhost.
start_spnego() {
  stop_jvm spnego
  start_oozie_server spnego "${port}01" "$jars/$oozie_name/*" -Djava.security.krb5.conf="$2" <<CONF
oozie.service.WorkflowAppService.system.libpath = hdfs://127.0.0.1:${port}20/share/$oozie_name
oozie.authentication.type = kerberos
oozie.authentication.kerberos.principal = HTTP/localhost
oozie.authentication.kerberos.keytab = $1
CONF
  wait_for_jvms
  echo "http://localhost:${port}01/oozie"
}
