# LINES BYTES SERVICE. Laravel writes its exceptions to a file: for each a line with the time, and then a stack trace.
# shellcheck disable=SC2016
entries='log=storage/logs/laravel.log; [ ! -e $log ] || tail -c "$2" $log | grep -a "^\[[0-9][0-9]*-" | tail -n "$1"'
{
  if [ "$3" = coolify ]; then docker logs --tail "$1" coolify; else docker exec coolify sh -c "$entries" sh "$1" "$2"; fi 2>&1
  echo $? >&2
} | tail -c "$2"
