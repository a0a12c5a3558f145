# The SMTP and SSH servers that email and ssh actions connect to. Sourced by cluster.sh.

start_endpoints() {
  local tool
  mkdir -p "$state"/{mail,ssh}
  [[ -f $state/ssh/key ]] || ssh-keygen -q -t ecdsa -N '' -f "$state/ssh/key"
  # Oozie calls plain ssh and scp; these wrappers on its PATH add the port and the key.
  for tool in ssh scp; do
    write_script "$state/bin/$tool" "'$(command -v $tool)' -F /dev/null -i '$state/ssh/key' -o Port=${port}22 \
-o UserKnownHostsFile=/dev/null -o LogLevel=ERROR"
  done
  start_jvm endpoints Endpoints "$jars/oozie/*" -Dstate="$state" -Dsmtp.port="${port}25" -Dssh.port="${port}22"
}
