# The host is this very one, so its key needs no check.
exec ssh -n -F /dev/null -i "$1" -l "$2" -p "$3" -o BatchMode=yes -o IdentitiesOnly=yes \
  -o IdentityAgent=none -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -o LogLevel=ERROR \
  -o ConnectTimeout=20 127.0.0.1 true
