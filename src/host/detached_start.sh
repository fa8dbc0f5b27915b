# KillMode: what the work leaves running on purpose must outlive it.
set -e; umask 077; folder=$1 id=$2; mkdir -p "$folder"; cd "$folder"
command -v flock >/dev/null || flock
exec 8>starting; flock -n 8 || exit 75
# A look holds this lock for a moment, and the flock of busybox cannot wait.
tries=0; until flock -n alive true; do [ $((tries += 1)) -le 10 ] || exit 75; sleep 0.1; done
rm -f id begun status; : >log; printf %s "$3" >run; printf '%s\n' "$4" >work; echo "$id" >id
if [ -d /run/systemd/system ]; then
  systemd-run --quiet --collect --unit "opsgate-${folder##*/}-$id" --property KillMode=process \
    --setenv PATH="$PATH" --setenv HOME="$HOME" --setenv USER="$(id -un)" /bin/sh "$folder/run"
else setsid sh "$folder/run" </dev/null >/dev/null 2>&1 8>&- & fi
until [ -e begun ]; do sleep 0.1; done
