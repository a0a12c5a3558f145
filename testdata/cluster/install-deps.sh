#!/usr/bin/env bash
# Installs, as root on Debian, what the test cluster needs, and fetches its JDK 8 and its jars.
set -euo pipefail

missing=()
for need in javac:default-jdk-headless mvn:maven ssh:openssh-client curl:curl ps:procps git:git; do
  command -v "${need%%:*}" >/dev/null || missing+=("${need#*:}")
done
if ((${#missing[@]})); then
  apt-get update -qq
  apt-get install -y -qq --no-install-recommends "${missing[@]}"
fi

"$(dirname "$0")/cluster.sh" fetch all
