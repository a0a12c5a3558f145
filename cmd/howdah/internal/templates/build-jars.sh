#!/usr/bin/env bash
# Rebuilds the examples' jars from their src directories. The jars are committed, so that
# the examples validate with no Java installed.
set -euo pipefail
cd "$(dirname "$0")/examples"
eval "$(../../../../../testdata/cluster/cluster.sh fetch)"

# build EXAMPLE JAR CLASS
build() {
  local classes
  classes=$(mktemp -d)
  "$jdk/bin/javac" -proc:none -cp "$jars/hadoop/*:$jars/share-spark/*" -sourcepath "$1/src" -d "$classes" "$1"/src/*.java
  find "$classes" -name '*.class' -exec touch -t 202001010000 {} +
  (cd "$classes" && "$jdk/bin/jar" cfM "$OLDPWD/$1/lib/$2" org/example/"$3"*.class)
  rm -r "$classes"
}

build wordcount WordCount.jar WordCount
build swift-wordcount swift-wordcount.jar SwiftWordCount
build log-parser log-parser.jar LogParser
build log-parser log-layout.jar LogLayout
build action-types greeting.jar Greeting
build action-types spark-upper.jar SparkUpper
