# systemd may kill a login's processes when it ends, so under systemd the timer is a unit of its own.
# The lists of names are split as words.
# shellcheck disable=SC2086,SC2094
set -e; umask 077; folder=$1 seconds=$2 script=$3 then=$4 proves=$5 may_involve=$6; shift 6
mkdir -p "$folder/saved"; cd "$folder"; trap 'rm -rf "$folder"' EXIT
for path; do
  saved=saved/$(printf %s "$path" | sha256sum | cut -c1-32); mkdir "$saved"; printf %s "$path" >"$saved/path"
  if [ -f "$path" ] && [ ! -h "$path" ]; then stat -c %d:%i "$path" >"$saved/inode"; fi
  if [ -e "$path" ] || [ -h "$path" ]; then cp -a "$path" "$saved/copy"; fi
done
printf %s "$script" >run; printf 'umask 022\n%s\n' "$then" >./then
kept() { for name; do echo "/run/opsgate/unproven-$name"; done; }
kept $proves >proves; kept $may_involve >may-involve
if [ -d /run/systemd/system ]; then
  systemd-run --quiet --collect --unit "opsgate-${folder##*/}" --setenv PATH="$PATH" /bin/sh "$folder/run" "$seconds"
else command -v setsid >/dev/null || setsid; setsid sh "$folder/run" "$seconds" </dev/null >/dev/null 2>&1 & fi
trap - EXIT
