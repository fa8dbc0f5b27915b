# PID START SIGNAL: sends it only to the process that started at that tick. Its name may hold blanks and brackets.
pid=$1 start=$2 signal=$3
stat=$(cat "/proc/$pid/stat") || exit 75
# shellcheck disable=SC2086
set -- ${stat##*) }
[ "${20}" = "$start" ] || exit 75
kill -s "$signal" "$pid"
