# Downloads into $cache. Sourced by cluster.sh.

# Prints the home of a JDK 8, which Oozie needs, and fetches one if there is none.
find_jdk8() {
  local home
  for home in "${HOWDAH_JAVA8_HOME:-}" "${JAVA_HOME:-}" "$cache/jdk8" /usr/lib/jvm/*; do
    if [[ -x $home/bin/javac && $("$home/bin/javac" -version 2>&1) == *"javac 1.8"* ]]; then
      echo "$home"
      return
    fi
  done
  command -v micromamba >/dev/null ||
    die "Oozie needs a JDK 8: set HOWDAH_JAVA8_HOME to one, or install micromamba and one is fetched"
  say "fetching a JDK 8"
  micromamba create -q -y -p "$cache/jdk8" -c conda-forge openjdk=8 >&2
  echo "$cache/jdk8"
}

# fetch_jars PROFILE... fills $jars/PROFILE from each profile of pom.xml that is new or changed.
fetch_jars() {
  local profile digest
  for profile; do
    digest=$(sed -n "/<properties>/,/<\/properties>/p; /<id>$profile</,/<\/profile>/p" "$here/pom.xml" | cksum)
    [[ -f $jars/$profile.digest && $(<"$jars/$profile.digest") == "$digest" ]] && continue
    say "fetching the jars of $profile"
    rm -rf "${jars:?}/$profile"
    mvn -B -q -Dstyle.color=never -f "$here/pom.xml" -P "$profile" org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies \
      -DincludeScope=runtime -DoutputDirectory="$jars/$profile" >&2
    echo "$digest" >"$jars/$profile.digest"
  done
}

# Prints the names of the sharelibs, each of which is a profile share-NAME.
list_sharelibs() { sed -n 's|.*<id>share-\(.*\)</id>|\1|p' "$here/pom.xml"; }

fetch_base_jars() { fetch_jars hdfs hadoop httpclient oozie $(list_sharelibs | sed 's/^/share-/'); }

# fetch_conda_package DIRECTORY ARGUMENT... creates an environment from conda-forge, unless it is complete.
fetch_conda_package() {
  local directory=$1
  shift
  [[ -f $directory.complete ]] && return
  command -v micromamba >/dev/null || die "micromamba is required to fetch $1"
  say "fetching $1"
  rm -rf "$directory"
  micromamba create -q -y -p "$directory" -c conda-forge "$@" >&2
  touch "$directory.complete"
}
