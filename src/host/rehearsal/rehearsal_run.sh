# Runs a command in the view, and prints what it did. Its processes are gone before any of that is read.
command=$1 seconds=$2 enter=$3 before=$4 stand_ins=$5; shift 5
. ./rehearsal_view.sh
# shellcheck disable=SC2016
printf '#!/bin/sh\nprintf "%%s\\n" "${0##*/} $*" >>/run/rehearsal/called\n' >/run/inner/rehearsal/stand-in
chmod 755 /run/inner/rehearsal/stand-in; : >/run/inner/rehearsal/called; chmod 666 /run/inner/rehearsal/called
for program in $stand_ins; do ! command -v "$program" >/dev/null || ln -s ../stand-in "/run/inner/rehearsal/bin/$program"; done
# A session of its own, or `kill 0` would reach ours.
timeout --foreground -s KILL "$seconds" unshare --mount --pid --net --ipc --uts --fork --kill-child \
  setsid -w sh -c "$enter" sh "$command" >/run/output 2>&1 3>&- 4>&- 5>&- 6>&- 7>&- 8>&- 9>&-
status=$?
[ $status != 137 ] || sleep 1
[ -e /run/inner/rehearsal/began ] || [ $status = 137 ] || cannot "its namespaces cannot be entered. $(head -c 300 /run/output)"
say status $status
[ "$(stat -f -c %a /run)" -gt 64 ] && [ "$(stat -f -c %d /run)" -gt 16 ] || say full
mount -o "remount,size=$((OPSGATE_KIB / 2 + 16384))k,nr_inodes=101k" /run
text_of() { [ -f "$1" ] && [ ! -h "$1" ] && head -c 262144 "$1" | tr -d '\000'; printf '\0'; }
say output; text_of /run/output
say called; text_of /run/inner/rehearsal/called
texts() {
  # shellcheck disable=SC2016
  small_files 256k | grep -zv -e '^\./usr/share/' -e '^\./var/cache/' -e '^\./var/lib/dpkg/' | head -z -n 150 |
    xargs -0r sh -c 'for file; do grep -Iq "" "$file" || continue; printf "text\0%s\0" "$file"; tr -d "\000" <"$file"; printf "\0"; done' sh
}
for layer in /run/layers/*; do
  [ -e "$layer/used" ] || continue
  point=$(cat "$layer/point"; echo .); point=${point%.}
  cd "$layer/upper" || exit
  printf '.\0' >"$layer/changed"; : >"$layer/gone"
  find . -type d -exec sh -c "$before" sh "$layer" "/run/view$point" {} + || exit
  find . ! -type c -print0 >"$layer/made" || exit
  say after "$point"; nodes '-maxdepth 0' <"$layer/made"; sums <"$layer/made"; texts <"$layer/made"
  cd "$layer/lower" || exit
  say before "$point"; nodes '-maxdepth 0' <"$layer/changed"; nodes '' <"$layer/gone"; sums <"$layer/changed"
  cat "$layer/changed" "$layer/gone" | texts
done
say end
