# A session that still has its leader is somebody else's, since ours was killed.
# Lists of process ids are split as words.
# shellcheck disable=SC2086
as=; if [ "$(id -u)" != 0 ] && sudo -n true; then as='sudo -n'; fi
for _ in 1 2 3; do
  strays=$($as grep -ls "OPSGATE_RUN=$2" /proc/[0-9]*/environ | cut -d/ -f3
    grep -qs ") [^Z] " "/proc/$1/stat" || grep -ls ") [^Z] [0-9]* [0-9]* $1 " /proc/[0-9]*/stat | cut -d/ -f3)
  [ "$strays" ] || exit 0
  $as kill -9 $strays || kill -9 $strays; sleep 0.2
done; exit 1
