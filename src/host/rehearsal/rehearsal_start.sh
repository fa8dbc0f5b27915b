# Bounds what follows, and gives it mounts and processes of its own. Its script comes on standard input, since newer
# versions of systemd-run expand variables in their arguments.
cannot() { printf 'cannot\0%s\0end\0' "$1"; exit; }
[ "$(id -u)" = 0 ] || cannot "it needs root, or sudo: true for this host"
[ -d /run/systemd/system ] || cannot "it needs systemd, to bound its memory and processes"
for program in systemd-run unshare setpriv setsid pivot_root timeout xargs; do
  command -v $program >/dev/null || cannot "$program is not installed"
done
find / -maxdepth 0 -printf '' 2>/dev/null || cannot "it needs GNU find"
kib=$(awk '/^MemAvailable:/ { print ($2 > 2097152 ? 1048576 : int($2 / 2)) }' /proc/meminfo)
[ "${kib:-0}" -ge 65536 ] || cannot "less than 128 MiB of memory are free"
export OPSGATE_KIB="$kib"
exec systemd-run --quiet --scope --collect -p "MemoryMax=${kib}K" -p MemorySwapMax=0 -p TasksMax=256 \
  timeout --foreground -s KILL "$1" unshare --mount --pid --fork --kill-child sh -s
