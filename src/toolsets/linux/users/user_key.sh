# add or remove, HOME, and the key's line. It runs as that user, so no link in a home leads root anywhere.
. ./../../../transport/files/label.sh
set -e; umask 077; cd "$2"; mkdir -p .ssh; cd .ssh
trap 'rm -f authorized_keys.opsgate' EXIT
if [ -e authorized_keys ]; then
  cp -p authorized_keys authorized_keys.opsgate; chmod u+w authorized_keys.opsgate
  while IFS= read -r line || [ -n "$line" ]; do
    [ "$(printf '%s\n' "$line" | { read -r bare; printf %s "$bare"; })" = "$3" ] || printf '%s\n' "$line"
  done <authorized_keys >authorized_keys.opsgate
fi
[ "$1" = remove ] || printf '%s\n' "$3" >>authorized_keys.opsgate
mv -f authorized_keys.opsgate authorized_keys
label "$PWD"; label "$PWD/authorized_keys"
