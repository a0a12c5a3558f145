# Configures, starts and stops JVMs. Sourced by cluster.sh.

# Prints the "name = value" lines on standard input as a Hadoop configuration. A name's last value takes precedence.
print_configuration() {
  echo '<configuration>'
  sed -e "s|@PORT@|$port|g; s|@STATE@|$state|g; s|@JARS@|$jars|g; s|@USER@|$user|g" \
    -ne 's|^\([^#][^ ]*\) = \(.*\)|<property><name>\1</name><value>\2</value></property>|p'
  echo '</configuration>'
}

# write_script FILE COMMAND writes a script that appends its arguments to COMMAND.
write_script() {
  mkdir -p "$(dirname "$1")"
  printf '#!/bin/sh\nexec %s "$@"\n' "$2" >"$1.$$"
  chmod +x "$1.$$"
  mv "$1.$$" "$1"
}

# Every JVM, YARN's containers too, starts through $state/jdk/bin/java. Most run for seconds, so the options minimize
# the CPU time of the start.
prepare_java() {
  mkdir -p "$state"/{loopback,home,logs,tmp}
  [[ -f $state/loopback.jar ]] && return
  "$jdk/bin/javac" -XDignore.symbol.file -d "$state/loopback" "$here/java/Loopback.java"
  "$jdk/bin/java" -cp "$state/loopback" Loopback "$state/loopback"
  "$jdk/bin/jar" cf "$state/loopback.jar" -C "$state/loopback" .
  local options=(
    "-Xbootclasspath/p:$state/loopback.jar" -XX:+UnlockDiagnosticVMOptions "-XX:SharedArchiveFile=$state/classes.jsa"
    -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xms96m -Xverify:none -XX:-UsePerfData
    -Djava.net.preferIPv4Stack=true -Djava.security.egd=file:/dev/./urandom
    # Xerces' default. Without the property, it searches every jar for each document that it parses.
    -Dorg.apache.xerces.xni.parser.XMLParserConfiguration=org.apache.xerces.parsers.XIncludeAwareParserConfiguration
  )
  "$jdk/bin/java" "${options[@]}" -Xshare:dump >"$state/logs/class-data.log"
  # By default, Spark advertises the address of a network interface.
  write_script "$state/jdk/bin/java" "env SPARK_LOCAL_IP=127.0.0.1 '$jdk/bin/java' ${options[*]@Q} -Xshare:auto"
}

# compile_class CLASS CLASSPATH compiles java/CLASS.java once for each class path, and prints the output directory.
compile_class() {
  local source=$here/java/$1.java directory
  directory=$state/classes/$1-$(cksum <<<"$2$(<"$source")" | tr ' ' -)
  if [[ ! -f $directory/$1.class ]]; then
    mkdir -p "$directory"
    "$jdk/bin/javac" -J-XX:TieredStopAtLevel=1 -nowarn -proc:none -cp "$2" -d "$directory" "$source" >&2
  fi
  echo "$directory"
}

# A process id is valid only while it is still the JVM that start_jvm started.
is_running() {
  [[ -f $state/$1.pid && $(ps -ww -o args= -p "$(<"$state/$1.pid")") == *"$state/$1.ready"* ]]
}

starting_jvms=()

# start_jvm NAME CLASS CLASSPATH JVM-OPTION... starts java/CLASS.java in a new session, unless NAME is running.
# The class must create the file in its first argument when it is ready; wait_for_jvms waits for that.
start_jvm() {
  local name=$1 class=$2 classpath=$3 classes
  shift 3
  is_running "$name" && return
  say "starting $name"
  classes=$(compile_class "$class" "$classpath")
  rm -f "$state/$name.ready"
  (
    cd "$state/home"
    JAVA_HOME=$state/jdk PATH=$state/bin:$PATH LC_ALL=C.UTF-8 setsid "$state/jdk/bin/java" -Xmx3g \
      -Djava.io.tmpdir="$state/tmp" "$@" -cp "$classes:$classpath" "$class" "$state/$name.ready" \
      </dev/null >"$state/logs/$name.log" 2>&1 &
    echo $! >"$state/$name.pid"
  )
  starting_jvms+=("$name")
}

wait_for_jvms() {
  local name deadline=$((SECONDS + 300))
  for name in "${starting_jvms[@]}"; do
    until [[ -f $state/$name.ready ]]; do
      sleep 0.2
      is_running "$name" && ((SECONDS < deadline)) && continue
      tail -n 40 "$state/logs/$name.log" >&2
      stop_jvm "$name"
      die "$name did not start; its log is $state/logs/$name.log"
    done
  done
  starting_jvms=()
}

stop_jvm() {
  is_running "$1" || return 0
  say "stopping $1"
  kill "$(<"$state/$1.pid")"
  for _ in $(seq 100); do
    is_running "$1" || return 0
    sleep 0.2
  done
  kill -9 "$(<"$state/$1.pid")"
}
